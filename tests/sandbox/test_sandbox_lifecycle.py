import json
import shlex
import ssl
import subprocess
import sys

import psutil
import pytest
import urllib3
from typer.testing import CliRunner

from tests.sandbox.sandbox_driver import Kubectl, eventually, has_ended
from upkeep.cli.commands.sandbox import app
from upkeep.sandbox import control_plane
from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.errors import SandboxError
from upkeep.sandbox.processes import Processes

# A guest with a worker in a session of its own, as the daemon has.
GUEST = """
import subprocess, time
print(subprocess.Popen(["sleep", "600"], start_new_session=True).pid, flush=True)
time.sleep(600)
"""
OWNER = """
import pathlib, sys
from upkeep.sandbox.cluster import Sandbox
with Sandbox(pathlib.Path(sys.argv[1])) as sandbox:
    sandbox.spawn("guest", [sys.executable, "-c", sys.argv[2]])
    sys.stdin.read()
"""


def cli(command, folder):
    return CliRunner().invoke(app, [command, "--dir", str(folder)])


def members(sandbox):
    records = (sandbox.folder / "run").iterdir()
    return [psutil.Process(int(record.read_text().split()[0])) for record in records]


def first_output(sandbox, name):
    return eventually(lambda: sandbox.log(name).exists() and sandbox.log(name).read_text())


@pytest.fixture(scope="module")
def detached(tmp_path_factory):
    """A sandbox whose starter has exited, in a folder whose name needs quoting."""
    sandbox = Sandbox(tmp_path_factory.mktemp("detached") / "my sandbox")
    command = "from upkeep.cli.commands.sandbox import app; app()"
    try:
        subprocess.run([sys.executable, "-c", command, "up", "--dir", sandbox.folder], check=True)
        yield sandbox
    finally:
        sandbox.down()


def test_up_again_changes_nothing_and_prints_only_the_export(detached):
    before = members(detached)

    result = cli("up", detached.folder)

    assert shlex.split(result.stdout) == ["export", f"KUBECONFIG={detached.kubeconfig}"]
    assert "no container runs" in result.stderr
    assert members(detached) == before
    assert cli("status", detached.folder).exit_code == 0


def test_it_listens_on_loopback_only_and_keeps_its_folder_private(detached):
    sockets = [found for process in members(detached) for found in process.net_connections()]

    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert detached.folder.stat().st_mode & 0o777 == 0o700


def test_the_api_server_needs_credentials_and_enforces_rbac(detached):
    with urllib3.PoolManager(ca_certs=str(detached.folder / "pki/ca.crt")) as http:
        token = Kubectl(detached)("create", "token", "default").strip()
        url = f"{detached.server}/api/v1/secrets"

        assert http.request("GET", url).status == 401
        assert http.request("GET", url, headers={"Authorization": f"Bearer {token}"}).status == 403


def test_etcd_admits_only_its_own_client_certificate(detached):
    pki = detached.folder / "pki"
    port = json.loads((detached.folder / "upkeep-sandbox.json").read_text())["etcd"]

    def health(client):
        context = ssl.create_default_context(cafile=pki / "etcd-ca.crt")
        if client:
            context.load_cert_chain(pki / f"{client}.crt", pki / f"{client}.key")
        with urllib3.PoolManager(ssl_context=context, retries=False) as http:
            return http.request("GET", f"https://127.0.0.1:{port}/health").status

    assert health("etcd") == 200
    for client in (None, "admin"):
        with pytest.raises(urllib3.exceptions.HTTPError):
            health(client)


def test_node_ports_start_where_a_real_clusters_do(detached):
    def accepts(port):
        create = ("create", "service", "nodeport", f"p{port}", "--tcp=80", f"--node-port={port}")
        return Kubectl(detached).attempt(*create).returncode == 0

    assert [accepts(port) for port in (29999, 30000, 39999)] == [False, True, True]


def test_a_kind_that_nobody_writes_can_be_watched(detached):
    events = Kubectl(detached)("get", "--raw", "/api/v1/nodes?watch=true&timeoutSeconds=1")

    assert [json.loads(line)["type"] for line in events.splitlines()][:2] == ["ADDED", "ADDED"]


def test_a_guest_is_pointed_at_the_sandbox(detached):
    detached.spawn("env", ["sh", "-c", 'echo "$KUBECONFIG $EXTRA"'], env={"EXTRA": "given"})

    assert first_output(detached, "env") == f"{detached.kubeconfig} given\n"


@pytest.mark.parametrize(("name", "program"), [("etcd", "true"), ("../out", "true"), ("a", "no-such-program")])
def test_a_bad_guest_is_refused(detached, name, program):
    with pytest.raises(SandboxError):
        detached.spawn(name, [program])


def test_a_killed_owner_leaves_nothing_and_spares_another_sandbox(detached, tmp_path):
    owned = Sandbox(tmp_path / "owned")
    with subprocess.Popen([sys.executable, "-c", OWNER, owned.folder, GUEST], stdin=subprocess.PIPE) as owner:
        worker = psutil.Process(int(first_output(owned, "guest")))
        family = psutil.Process(owner.pid).children(recursive=True)
        assert worker in family

        owner.kill()

    eventually(lambda: all(map(has_ended, family)))
    assert not owned.folder.exists()
    assert detached.running


def test_a_failed_start_names_the_cause_and_down_clears_its_logs(tmp_path, monkeypatch):
    monkeypatch.setattr(control_plane, "api_server", lambda *_: ["kube-apiserver", "--no-such-flag"])
    sandbox = Sandbox(tmp_path / "broken")

    with pytest.raises(SandboxError, match=r"kube-apiserver exited: .*no-such-flag"):
        sandbox.up(detach=True)

    assert not [p for p in psutil.Process().children() if str(sandbox.folder) in " ".join(p.cmdline())]
    assert sandbox.log("etcd").exists()
    assert cli("down", sandbox.folder).exit_code == 0
    assert not sandbox.folder.exists()


def test_a_guest_may_shut_down_cleanly_and_its_stragglers_are_killed(tmp_path):
    processes = Processes(tmp_path)
    script = "trap 'echo clean; exit' TERM; sleep 600 & echo $!; wait"
    processes.start("guest", ["sh", "-c", script], {"PATH": "/usr/bin:/bin"})
    straggler = psutil.Process(int(first_output(processes, "guest")))

    processes.stop(["guest"], grace=30)

    assert processes.log("guest").read_text().endswith("clean\n")
    assert has_ended(straggler)


def test_a_recycled_pid_is_not_signalled(tmp_path):
    processes = Processes(tmp_path)
    (tmp_path / "run").mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        (tmp_path / "run/etcd.pid").write_text(f"{bystander.pid} an-earlier-start")

        assert not processes.alive("etcd")
        processes.stop(["etcd"])

    assert bystander.returncode == 0


@pytest.mark.parametrize("action", [Sandbox.up, Sandbox.down])
def test_a_folder_with_other_files_is_left_alone(tmp_path, action):
    (tmp_path / "thesis.txt").write_text("years of work")

    with pytest.raises(SandboxError, match="not a sandbox"):
        action(Sandbox(tmp_path))

    assert [entry.name for entry in tmp_path.iterdir()] == ["thesis.txt"]


def test_without_a_sandbox_status_fails_and_down_does_not(tmp_path):
    folder = tmp_path / "absent"

    assert cli("status", folder).exit_code == 1
    assert cli("down", folder).exit_code == 0
    assert not folder.exists()
