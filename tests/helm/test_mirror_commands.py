import os
import pty
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
import urllib3
from typer.testing import CliRunner

from tests.support.upstream import Answer, Upstream
from tests.support.waiting import until
from upkeep.cli.main import app
from upkeep.helm.mirror.following import pause

MIRROR = (sys.executable, "-m", "upkeep.cli", "mirror")


def run(*arguments, stdin=None, **variables):
    command = [*MIRROR, *map(str, arguments)]
    result = subprocess.run(
        command, input=stdin, env=os.environ | variables, capture_output=True, text=True, timeout=60
    )
    assert "Traceback" not in result.stderr
    return result


@contextmanager
def running(log, *command):
    with log.open("w") as out, subprocess.Popen(list(map(str, command)), stdout=out, stderr=out) as process:
        try:
            yield SimpleNamespace(
                process=process, wait_for=lambda text: until(lambda: re.search(text, log.read_text()))
            )
        finally:
            process.kill()
    assert "Traceback" not in log.read_text()


@contextmanager
def serving(folder, *flags):
    with running(folder.with_name("serve.log"), *MIRROR, "serve", folder, "--port", 0, *flags) as server:
        yield server.wait_for(r"(https?://[\d.]+:\d+)\n")[1]
        server.process.terminate()
        assert server.process.wait(15) == 0


@pytest.fixture
def upstream():
    with Upstream() as started:
        started.add_chart("web", "1.0.0")
        yield started


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "mirror"


def test_the_summary_says_what_was_left_out_and_why(upstream, folder):
    upstream.add_chart("no-url", "1.0.0", urls=[])
    upstream.add_chart("forged", "1.0.0", digest="0" * 64)
    upstream.add_chart("web", "2.0.0-rc.1")
    upstream.add_chart("unwanted", "1.0.0")

    result = run("sync", upstream.url, folder, "--no-prereleases", UPKEEP_EXCLUDE="other unw*")

    skipped, failed, total = result.stdout.splitlines()
    assert result.returncode == 1
    assert re.match(r"(?i)skipped no-url 1\.0\.0: .*url", skipped)
    assert re.match(r"failed forged 1\.0\.0: .*digest", failed)
    assert total == "Versions: 1 in the mirror, 1 downloaded, 0 pruned, 1 skipped, 1 failed"
    assert "Fetching archive files: 2 of 2\n" in result.stderr


def test_a_terminal_gets_a_bar(upstream, folder):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([*MIRROR, "sync", upstream.url, folder], stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other side has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)

    assert process.returncode == 0
    assert re.search(r"Fetching archive files.*━.*1/1", shown.decode())


@pytest.mark.parametrize(
    "arguments",
    [
        ["127.0.0.1:1"],
        ["http://127.0.0.1:1", "--versions", "newest"],
        ["http://127.0.0.1:1", "--password-stdin"],
        ["http://127.0.0.1:1", "--cert-file", __file__],
        ["http://127.0.0.1:1", "--ca-file", "absent.pem"],
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(arguments, folder):
    assert CliRunner().invoke(app, ["mirror", "sync", *arguments, str(folder)]).exit_code == 2
    assert not folder.exists()


def test_certificates_come_from_files_and_the_password_from_stdin(folder, tmp_path):
    with Upstream(client_certificates=True, username="ada", password="s3cret") as upstream:
        upstream.add_chart("web", "1.0.0")
        flags = ["--username", "ada", "--password-stdin"]
        for name, text in {"ca": upstream.ca, "cert": upstream.certificate, "key": upstream.key}.items():
            (tmp_path / name).write_text(text)
            flags += [f"--{name}-file", tmp_path / name]

        wrong, right = (run("sync", upstream.url, folder, *flags, stdin=word) for word in ("wrong\n", "s3cret\n"))

    assert (wrong.returncode, right.returncode) == (1, 0)
    assert re.match("error: .*401", wrong.stderr)


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_an_interrupted_sync_resumes(upstream, folder, tmp_path, stop):
    upstream.add_chart("web", "2.0.0", digest=None)
    upstream.add_chart("web", "3.0.0")
    upstream.fail("/web-3.0.0.tgz", truncate=10, stall=True)
    with running(tmp_path / "log", *MIRROR, "sync", upstream.url, folder, "--every", 0) as sync:
        until(lambda: len(list(folder.glob("charts/*/*.tgz"))) == 2)
        getattr(sync.process, stop)()
        assert sync.process.wait(5) == {"kill": -9, "terminate": 0}[stop]
    assert not (folder / "index.yaml").exists()
    upstream.faults.clear()
    upstream.requests.clear()

    assert "3 in the mirror" in run("sync", upstream.url, folder).stdout
    assert [request.path for request in upstream.requests if request.path.endswith(".tgz")] == ["/web-3.0.0.tgz"]
    assert not list(folder.glob(".upkeep-mirror/partial/*"))


def test_it_outlasts_a_wrong_password_and_syncs_when_the_file_changes(folder, tmp_path):
    (secret := tmp_path / "secret").mkdir()
    (secret / "username").write_text("ada")
    flags = ("--credentials-dir", secret, "--every", 0, "--when-changed", tmp_path / "trigger")
    with (
        Upstream(username="ada", password="s3cret") as upstream,
        running(tmp_path / "log", *MIRROR, "sync", upstream.url, folder, *flags) as sync,
    ):
        upstream.add_chart("web", "1.0.0")
        sync.wait_for("error: .*401")
        (secret / "password").write_text("s3cret\n")
        sync.wait_for("1 in the mirror")
        upstream.add_chart("web", "2.0.0")
        (tmp_path / "trigger").write_text("now")
        sync.wait_for("2 in the mirror")


def test_it_syncs_each_period_but_not_before_retry_after(upstream, folder, tmp_path):
    times = []

    def refuse_once(_):
        times.append(time.monotonic())
        return Answer(429, {"Retry-After": "2"}, b"") if len(times) == 1 else None

    upstream.handler = refuse_once
    with running(tmp_path / "log", *MIRROR, "sync", upstream.url, folder, "--every", 0.1) as sync:
        sync.wait_for("1 in the mirror")
        upstream.add_chart("web", "2.0.0")
        sync.wait_for("2 in the mirror")

    assert times[1] - times[0] >= 2


def test_the_backoff_doubles_up_to_the_period_or_ten_minutes():
    assert [pause(0, failures, None) for failures in (0, 1, 2, 3, 5000)] == [float("inf"), 1, 2, 4, 600]
    assert [pause(3, failures, None) for failures in (0, 1, 2, 3)] == [3, 1, 2, 3]
    assert pause(3, 1, 900) == 900


def test_the_server_starts_first_and_serves_only_what_is_published(upstream, folder, tmp_path):
    with serving(folder) as url, urllib3.connection_from_url(url) as pool:
        assert [pool.urlopen("GET", path).status for path in ("/healthz", "/index.yaml")] == [200, 404]
        assert not folder.exists()
        run("sync", upstream.url, folder)
        index = pool.urlopen("GET", "/index.yaml")
        path = "/" + index.json()["entries"]["web"][0]["urls"][0]
        archive = upstream.files["/web-1.0.0.tgz"]

        assert pool.urlopen("GET", "/index.yaml", headers={"If-None-Match": index.headers["ETag"]}).status == 304
        assert pool.urlopen("GET", path, headers={"Range": "bytes=5-9"}).data == archive[5:10]
        assert pool.urlopen("HEAD", path).headers["Content-Length"] == str(len(archive))
        assert pool.urlopen("PUT", path).status == 405

        (tmp_path / "private.tgz").write_text("private")
        (folder / "notes.txt").write_text("private")
        (folder / f"{path[1:]}.prov").symlink_to(tmp_path / "private.tgz")
        (folder / "charts" / ("0" * 32)).symlink_to(tmp_path)
        hidden = ["/", "/charts/", "/notes.txt", "/.upkeep-mirror/journal", "/%2e%2e/private.tgz", "/..%2fprivate.tgz"]
        for name in [*hidden, f"{path}.prov", f"/charts/{'0' * 32}/private.tgz"]:
            assert pool.urlopen("GET", name).status == 404, name


def test_the_server_names_a_taken_port_and_a_newer_format(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = run("serve", folder, "--port", taken.getsockname()[1])
    (folder / ".upkeep-mirror").mkdir(parents=True)
    (folder / ".upkeep-mirror/format").write_text("2\n")
    newer = run("serve", folder, "--port", 0)

    assert (busy.returncode, newer.returncode) == (1, 1)
    assert "in use" in busy.stderr
    assert "upgrade upkeep" in newer.stderr
