import shlex
import shutil
import subprocess
from uuid import uuid4

import pytest
import urllib3

from tests.e2e.ssh import ACCOUNTS, Person
from tests.support.waiting import until
from upkeep.components.apps.devcontainer import KIND
from upkeep.components.apps.devcontainer.controls import DESIRED_REPLICAS
from upkeep.kube.types import POD, SECRET

DEV = KIND.api
PASSWORD = "pa$$'wo%rd"
AWKWARD = 'it\'s "$HOME" `id` \\ #'


@pytest.fixture
def ada(tmp_path):
    return Person(tmp_path, "ada")


@pytest.fixture(scope="module")
def image(node):
    programs = ["sshd", "ssh", "ssh-keygen", "git", "git-upload-pack", "/usr/lib/git-core/git-remote-http"]
    return node.image("devbox", programs=programs, files=ACCOUNTS, user=1000)


@pytest.fixture(scope="module")
def repository(node, tmp_path_factory):
    """The URL of a repository behind a password."""
    folder = tmp_path_factory.mktemp("git")
    (folder / "README").write_text("hello\n")
    (folder / "httpd.conf").write_text(f"/:ada:{PASSWORD}\n")
    for words in (["init", "-q"], ["add", "README"], ["commit", "-m", "Begin"], ["update-server-info"]):
        subprocess.run(
            ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.test", *words], cwd=folder, check=True
        )
    node.spawn("git", ["busybox", "httpd", "-f", "-p", f"{node.ip}:8418", "-h", folder, "-c", folder / "httpd.conf"])
    return f"http://{node.ip}:8418/.git"


def ssh_command(cluster, name="dev"):
    return until(lambda: cluster.ready(DEV, name, seconds=120)["status"].get("sshCommand"))


def test_ssh_finds_the_repository_and_after_stop_and_start_the_same_files_and_host_key(cluster, image, repository, ada):
    cluster.create(SECRET, "git", stringData={"username": "ada", "password": PASSWORD})
    workload = {
        "image": image,
        "sshPublicKeyList": [ada.public_key],
        "gitRepositoryURL": repository,
        "gitSecretName": "git",
        "env": [{"name": "AWKWARD", "value": AWKWARD}, {"name": "LINES2", "value": "a\nb=c"}],
    }
    cluster.create(DEV, "dev", spec={"statefulset": workload})
    command = ssh_command(cluster)

    assert ada.run(command, "cat /data/workspace/README") == "hello\n"
    assert ada.run(command, 'printf %s "$AWKWARD${b-}"') == AWKWARD
    assert ada.run(command, stdin='pwd; echo "$LINES2"') == "/data/workspace\na\nb=c\n"
    assert ada.run(command, "-tt", "tty").startswith("/dev/pts/")
    assert ada.ssh(command, f"grep -rF {shlex.quote(PASSWORD)} /data /etc /root").returncode == 1
    assert "credential" not in ada.run(command, "cat /data/workspace/.git/config")
    ada.run(command, "echo mine >/data/workspace/README")

    cluster.annotate(DEV, "dev", {DESIRED_REPLICAS: "0"})
    cluster.when(DEV, "dev", "Ready", "Stopped", status="False")
    assert cluster.select(POD) == []
    cluster.annotate(DEV, "dev", {DESIRED_REPLICAS: "1"})

    assert ssh_command(cluster) == command
    assert ada.run(command, "-oStrictHostKeyChecking=yes", "cat /data/workspace/README") == "mine\n"


def test_only_listed_keys_log_in_and_a_changed_secret_needs_no_restart(cluster, image, ada, tmp_path):
    bob = Person(tmp_path, "bob")
    cluster.create(SECRET, "team", stringData={"ada": ada.public_key})
    workload = {"image": image, "sshPublicKeySecretName": "team", "command": ["httpd", "-f", "-h", "/data/workspace"]}
    cluster.create(DEV, "dev", spec={"statefulset": workload, "service": {"extraPorts": [{"containerPort": 80}]}})
    command, pods = ssh_command(cluster), cluster.pod_uids("app=dev")
    ada.run(command, "echo served >/data/workspace/index.html")
    assert "Permission denied (publickey)." in bob.ssh(command, "true").stderr

    cluster.patch(SECRET, "team", data={"ada": None}, stringData={"bob": bob.public_key})

    def bob_gets_in():
        # An edit to the pod makes the kubelet refresh its volumes now, not in a minute or so.
        cluster.annotate(POD, "dev-0", {"nudge": str(uuid4())})
        return bob.ssh(command, "true").returncode == 0

    until(bob_gets_in)
    assert "Permission denied" in ada.ssh(command, "true").stderr
    assert cluster.pod_uids("app=dev") == pods
    status = cluster.get(DEV, "dev")["status"]
    url = f"http://{status['sshHost']}:{status['extraPortsAssigned'][0]['nodePort']}"
    assert urllib3.request("GET", url).data == b"served\n"


def test_a_failed_clone_is_explained_and_one_over_ssh_then_succeeds(cluster, image, ada):
    workload = {"image": image, "sshPublicKeyList": [ada.public_key]}
    cluster.create(DEV, "origin", spec={"statefulset": workload})
    origin = ssh_command(cluster, "origin")
    ada.run(
        origin,
        "cd /data/workspace && git init && touch a && git add a && git -c user.name=a -c user.email=a commit -ma",
    )
    host_key = ada.run(origin, "cat /data/.devcontainer/ssh_host_ed25519_key.pub")
    cluster.create(
        SECRET, "git", stringData={"ssh-privatekey": ada.key.read_text().strip(), "known_hosts": f"origin {host_key}"}
    )
    cluster.create(DEV, "dev", spec={"statefulset": workload})
    # What a clone leaves when it is killed.
    ada.run(ssh_command(cluster), "mkdir /data/.devcontainer/clone && touch /data/.devcontainer/clone/half")

    cluster.patch(DEV, "dev", spec={"statefulset": {"gitRepositoryURL": "root@origin:/data/workspace"}})
    cluster.when(DEV, "dev", "Reconciling", "CrashLoop", "add known_hosts")
    cluster.patch(DEV, "dev", spec={"statefulset": {"gitSecretName": "git"}})

    assert ada.run(ssh_command(cluster), "ls /data/workspace") == "a\n"


def test_a_missing_sshd_is_explained_or_else_installed(cluster, node, ada, tmp_path):
    package = shutil.copy(shutil.which("sshd"), tmp_path)
    apk = f'#!/bin/sh\n[ "$*" = "add --no-cache openssh-server" ] && mkdir -p /usr/sbin && cp {package} /usr/sbin\n'
    installing = node.image("installing", programs=[package, "ssh-keygen"], files=ACCOUNTS | {"/sbin/apk": apk})
    cluster.create(
        DEV,
        "dev",
        spec={
            "statefulset": {"image": node.image("bare", programs=["ssh-keygen"]), "sshPublicKeyList": [ada.public_key]}
        },
    )
    cluster.when(DEV, "dev", "Reconciling", "CrashLoop", "the image has no sshd, and no package manager")

    cluster.patch(DEV, "dev", spec={"statefulset": {"image": installing}})

    assert ada.run(ssh_command(cluster), "id -u") == "0\n"
