"""The program of the init containers, as far as it needs no database. The real node's tests do the rest."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.support.samples import CHECKOUT

SCRIPTS = CHECKOUT / "components/apps/dolphinscheduler/scripts"

pytestmark = pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")


def start(*arguments, **env):
    command = ["java", "-cp", SCRIPTS, "Setup", *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env={"PATH": os.environ["PATH"], **env}, **output)


@pytest.mark.slow
def test_the_class_file_is_that_of_the_source(tmp_path):
    def listing(folder):
        return subprocess.check_output(["javap", "-c", "-p", "-constants", folder / "Setup.class"])

    subprocess.run(["javac", "--release", "8", "-g:none", "-d", tmp_path, SCRIPTS / "Setup.java"], check=True)

    assert listing(tmp_path) == listing(SCRIPTS), "compile it again, as its first comment says"


def answer_as_zookeeper(server):
    """Returns the paths that one client asks to create."""
    server.settimeout(30)
    connection, paths = server.accept()[0], []
    with connection, connection.makefile("rb") as stream:
        while size := int.from_bytes(stream.read(4)):
            request = stream.read(size)
            if int.from_bytes(request[4:8]) == 1:
                paths.append(request[12 : 12 + int.from_bytes(request[8:12])].decode())
            connection.sendall((16).to_bytes(4) + bytes(16))
    return paths


def test_it_waits_until_one_zookeeper_answers_and_makes_the_paths_that_servers_would_race_for():
    with socket.socket() as down, socket.socket() as late:
        # 127.0.0.1 would count as a sidecar, and not be waited for.
        for server in (down, late):
            server.bind(("127.0.0.2", 0))
        servers = ",".join(f"127.0.0.2:{server.getsockname()[1]}" for server in (down, late))
        with start("wait-for-registry", REGISTRY_ZOOKEEPER_CONNECT_STRING=f"{servers}/root") as program:
            said = program.stdout.readline()
            late.listen()
            # As one without a quorum does.
            late.accept()[0].close()

            assert answer_as_zookeeper(late) == ["/root/dolphinscheduler", "/root/dolphinscheduler/nodes"]
            assert program.wait(30) == 0
    assert "no ZooKeeper answers" in said


def test_a_registry_with_a_digest_is_only_connected_to():
    with socket.create_server(("127.0.0.2", 0)) as server:
        address = f"127.0.0.2:{server.getsockname()[1]}"
        with start(
            "wait-for-registry", REGISTRY_ZOOKEEPER_CONNECT_STRING=address, REGISTRY_ZOOKEEPER_DIGEST="a:b"
        ) as run:
            assert (answer_as_zookeeper(server), run.wait(30)) == ([], 0)


def test_a_missing_driver_is_named_and_a_sidecars_database_is_not_waited_for():
    driver = {"SPRING_DATASOURCE_DRIVER_CLASS_NAME": "absent.Driver"}

    with start("wait-for-database", SPRING_DATASOURCE_URL="jdbc:mysql://db/ds", **driver) as program:
        assert "no JDBC driver absent.Driver" in program.stdout.read()
    with start("wait-for-database", SPRING_DATASOURCE_URL="jdbc:mysql://localhost:3306/ds", **driver) as sidecar:
        assert (program.returncode, sidecar.wait(30)) == (1, 0)


def test_a_setting_replaces_the_images_and_stays_text(tmp_path):
    (tmp_path / "old").write_text("kept=1\nsecret.key=image\n")

    with start("write-settings", tmp_path / "old", tmp_path / "new", "secret.key", SECRET_KEY="a\nkept=2") as program:
        assert program.wait(30) == 0

    assert sorted((tmp_path / "new").read_text().splitlines()[1:]) == ["kept=1", r"secret.key=a\nkept\=2"]
