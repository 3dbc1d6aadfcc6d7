import hashlib
import json
import os
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager

import psutil
import pytest
import urllib3
import yaml

from tests.e2e.ssh import ACCOUNTS, Person
from tests.kube.test_proxies import Tunnel
from tests.support.command import UPKEEP, Terminal
from tests.support.role import kubeconfig_of
from tests.support.waiting import until
from upkeep.components.apps.devcontainer import KIND
from upkeep.components.apps.devcontainer.controls import DESIRED_REPLICAS
from upkeep.components.apps.devcontainer.login import HOST_KEY_FILE, LOGIN
from upkeep.components.core.app import DELETE_VOLUMES
from upkeep.kube import streams
from upkeep.kube.connection import connect
from upkeep.kube.errors import ApiError
from upkeep.kube.types import CLAIM, POD

DEV = KIND.api


@pytest.fixture(scope="module")
def image(node):
    return node.image("sshbox", programs=["sshd", "ssh-keygen", "rsync"], files=ACCOUNTS)


@pytest.fixture
def ada(tmp_path):
    return Person(tmp_path, "ada")


@pytest.fixture
def upkeep(cluster, tmp_path):
    """Its kubeconfig's path needs quoting for the shell and for ssh."""
    return Terminal(tmp_path / 'it\'s 100%h \\ "mine"', cluster)


@pytest.fixture
def create(cluster, image, ada):
    def workspace(**spec):
        workload = {"image": image, "sshPublicKeyList": [ada.public_key], "command": ["httpd", "-f", "-h", "/data"]}
        cluster.create(DEV, "dev", spec={"statefulset": workload, **spec})
        cluster.ready(DEV, "dev", seconds=120)

    return workspace


def login(ada):
    return ["ssh", "dev", "-i", str(ada.key), "-o", "BatchMode=yes"]


def configured(upkeep, ada):
    """Returns a file with the printed entry."""
    file = ada.key.with_name("config")
    file.write_text(f"{upkeep.run('ssh', 'dev', '--config').stdout}  IdentityFile {ada.key}\n  BatchMode yes\n")
    return file


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, timeout=150, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def running(*words, **options):
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def tunnel_to(target, tls=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads, proxy.block_on_close, proxy.asked, proxy.target = True, False, [], target
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()


def test_a_login_starts_the_workspace_and_carries_input_the_exit_code_and_ports(cluster, create, upkeep, ada):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        forwards = ["18080:localhost:80", f"{taken.getsockname()[1]}:localhost:80"]
        create()
        upkeep.run("stop", "dev", "--wait")
        assert cluster.select(POD) == []

        done = upkeep.run(*login(ada), "--", "echo served >/data/index.html; id -un; exit 7", code=7)

        assert (done.stdout, "starting it" in done.stderr) == ("root\n", True)
        every_byte = bytes(range(256)) * 99
        assert run(*UPKEEP, *login(ada), "--", "cat", input=every_byte, env=upkeep.env) == every_byte
        cluster.annotate(POD, "dev-0", {LOGIN: json.dumps({"forwards": forwards})})
        with running(*UPKEEP, *login(ada), env=upkeep.env, stdin=subprocess.PIPE) as shell:
            until(lambda: any(link.laddr.port == 18080 for link in psutil.Process(shell.pid).net_connections()))
            assert urllib3.request("GET", "http://127.0.0.1:18080").data == b"served\n"
            shell.communicate(b"exit 3\n", timeout=30)
            assert shell.returncode == 3


def test_scp_and_rsync_work_by_name_even_after_the_workspace_is_made_anew(cluster, create, upkeep, ada, tmp_path):
    create()
    upkeep.run("stop", "dev", "--wait")
    config, big = configured(upkeep, ada), tmp_path / "big"
    big.write_bytes(os.urandom(100 << 20))
    ssh, checksum = ["ssh", "-F", config, "dev"], hashlib.sha256(big.read_bytes()).hexdigest()

    run("rsync", "-e", f"ssh -F {config}", big, "dev:/data/big")
    run("rsync", "-e", f"ssh -F {config}", "dev:/data/big", tmp_path / "by-rsync")
    run("scp", "-F", config, "dev:/data/big", tmp_path / "by-scp")
    with big.open("rb") as source:
        both_ways = run(*ssh, "cat", stdin=source)

    copies = [(tmp_path / "by-rsync").read_bytes(), (tmp_path / "by-scp").read_bytes(), both_ways]
    assert [hashlib.sha256(copy).hexdigest() for copy in copies] == [checksum] * 3
    first_key = run(*ssh, "cat", HOST_KEY_FILE)
    cluster.annotate(DEV, "dev", {DELETE_VOLUMES: "true"})
    cluster.delete(DEV, "dev")
    cluster.gone(DEV, "dev")
    until(lambda: not cluster.select(CLAIM))
    create()
    assert run(*ssh, "cat", HOST_KEY_FILE) != first_key


def test_a_stalled_workspace_is_entered_with_a_warning(cluster, create, upkeep, ada):
    create()
    cluster.annotate(DEV, "dev", {DESIRED_REPLICAS: "many"})
    cluster.when(DEV, "dev", "Stalled", "InvalidSpec")

    done = upkeep.run(*login(ada), "-t", "-t", "--", "tty")

    assert done.stdout.startswith("/dev/pts/")
    assert done.stderr.count("warning: DevcontainerApp/dev: InvalidSpec") == 1


def test_a_host_key_that_the_cluster_does_not_report_is_refused(create, upkeep, ada, tmp_path):
    create()
    other = Person(tmp_path, "other").public_key
    run(*UPKEEP, *login(ada), "--", f"cat >{HOST_KEY_FILE}", input=other.encode(), env=upkeep.env)
    upkeep.run("stop", "dev", "--wait")

    assert "Host key verification failed" in upkeep.run(*login(ada), "--", "true", code=255).stderr


def test_it_goes_through_each_kind_of_proxy_and_names_what_is_refused(cluster, create, upkeep, ada, tmp_path):
    create()
    kubeconfig, data = upkeep.folder / "kubeconfig", os.urandom(8 << 20)
    settings = yaml.safe_load(kubeconfig.read_text())
    entry = settings["clusters"][0]["cluster"]
    server = urllib3.util.parse_url(entry["server"])
    pair, tls = tmp_path / "proxy.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pair.write_bytes(run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", "-", "-subj", "/CN=a"))
    tls.load_cert_chain(pair)
    for scheme in ("http", "socks5", "https"):
        with tunnel_to((server.host, server.port), tls if scheme == "https" else None) as proxy:
            # Only the proxy knows this name.
            trust = {"insecure-skip-tls-verify": True} if scheme == "https" else entry
            address = f"{scheme}://me:secret@127.0.0.1:{proxy.server_address[1]}"
            route = {"server": "https://api.invalid", "tls-server-name": server.host, "proxy-url": address}
            settings["clusters"][0]["cluster"] = trust | route
            kubeconfig.write_text(yaml.safe_dump(settings))
            assert run(*UPKEEP, *login(ada), "--", "cat", input=data, env=upkeep.env) == data

    client, pod = connect(kubeconfig=str(cluster.kubeconfig)), cluster.ref(POD, "dev-0")
    with pytest.raises(ApiError, match="No such file"):
        streams.run(client, pod, "devcontainer", ["cat", "/absent"])
    with pytest.raises(ApiError, match="refused"), streams.forwarded(client, pod, 9) as received:
        list(received)
    cluster.kubectl("create", "role", "dev", "--verb=get", "--resource=devcontainerapps,statefulsets,pods")
    cluster.kubectl("create", "rolebinding", "dev", "--role=dev", f"--serviceaccount={cluster.namespace}:default")
    limited = Terminal(tmp_path / "limited", cluster, kubeconfig_of(cluster, cluster.namespace, "default"))
    assert 'cannot get resource "pods/portforward"' in limited.run(*login(ada), "--", "true", code=255).stderr


def test_a_pod_that_is_not_ready_is_entered_only_with_no_wait(cluster, image, upkeep, ada):
    never = {"name": "devcontainer", "readinessProbe": {"$patch": "replace", "exec": {"command": ["false"]}}}
    workload = {"image": image, "sshPublicKeyList": [ada.public_key]}
    cluster.create(DEV, "dev", spec={"statefulset": workload, "podTemplate": {"spec": {"containers": [never]}}})

    assert upkeep.run(*login(ada), "--no-wait", "--", "echo in").stdout == "in\n"
    assert "gave up waiting" in upkeep.run(*login(ada), "--timeout=1s", "--", "true", code=1).stderr
