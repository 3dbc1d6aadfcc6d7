"""The wheel on the newest Python and the newest `pulumi-kubernetes`. The provider is still the one that is built."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.cluster import Cluster, version
from tests.support.daemon import Daemon
from tests.support.samples import APP, CHECKOUT, WEB
from tests.support.shell import Shell
from tests.support.upstream import Upstream
from tests.support.waiting import until
from upkeep.kube.types import DEPLOYMENT, SERVICE
from upkeep.sandbox.conda import conda_programs

pytestmark = pytest.mark.long

PYTHON, SDK = "3.15.1", "4.34.2"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr

    folder = tmp_path_factory.mktemp("newest")
    shutil.copytree(CHECKOUT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    locked = (CHECKOUT / "requirements.lock").read_text().splitlines()
    (folder / "constraints").write_text("\n".join(line for line in locked if "pulumi-kubernetes" not in line))
    run(conda_programs("newest-python", [f"python=={PYTHON}"]) / "python3", "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--constraint=constraints", "./source", f"pulumi-kubernetes=={SDK}")
    return folder / "venv/bin"


def test_a_static_stack_comes_up(scripts, own_sandbox, tmp_path):
    shell = Shell(tmp_path, scripts, KUBECONFIG=own_sandbox.kubeconfig, UPKEEP_OFFLINE="1")
    shell.start_project()

    assert f"Python {PYTHON}" in shell.run("python3 --version")
    shown = shell.run("pulumi stack init dev; upkeep preview; pulumi up --yes --skip-preview")
    shell.run("upkeep render stacks/dev; upkeep manifests; upkeep crds; upkeep preview --drift")

    assert "upsertExistingObjects" not in shown
    assert Cluster(own_sandbox.kubeconfig, "dev").get(DEPLOYMENT, "web")["status"]["availableReplicas"] == 2
    assert f"default_{SDK.replace('.', '_')}" in shell.run("pulumi stack export")
    shell.run("sed -i '/upsertExistingObjects/,+1d' Pulumi.yaml")
    assert "pulumi config set kubernetes:upsertExistingObjects true" in shell.run("upkeep preview")


def test_the_daemon_goes_on_from_the_older_sdks_state(scripts, own_sandbox, own_cluster, tmp_path):
    own_cluster.install_crds()
    with Daemon(own_sandbox):
        own_cluster.create(APP, "web", spec=WEB)
        own_cluster.ready(APP, "web")
    before = own_cluster.get(DEPLOYMENT, "web")

    with Daemon(own_sandbox, python=scripts / "python", env={"UPKEEP_OFFLINE": "1"}) as daemon:
        own_cluster.delete(SERVICE, "web")
        until(lambda: own_cluster.get(SERVICE, "web"))
        shell = Shell(tmp_path, scripts, KUBECONFIG=own_sandbox.kubeconfig, UPKEEP_NAMESPACE=own_cluster.namespace)
        shell.run("upkeep sync appservice/web; upkeep status; upkeep stack appservice/web; upkeep doctor")

        assert version(own_cluster.get(DEPLOYMENT, "web")) == version(before)
        assert "WARNING" not in daemon.log


def test_a_ca_without_key_identifiers_is_trusted(scripts, tmp_path):
    """As older EKS and GKE clusters have. Python's default settings refuse it from 3.13."""
    bare = "-addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none"
    new = f"openssl req -x509 -config {os.devnull} -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes {bare}"
    shell = Shell(tmp_path, scripts, KUBECONFIG=tmp_path / "config")
    shell.run(f"{new} -subj /CN=ca -addext basicConstraints=critical,CA:TRUE -keyout ca.key -out ca.crt")
    shell.run(f"{new} -subj /CN=api -addext subjectAltName=IP:127.0.0.1 -CA ca.crt -CAkey ca.key -keyout s -out s.crt")
    with Upstream(tls=True) as server:
        server._server.socket.context.load_cert_chain(tmp_path / "s.crt", tmp_path / "s")
        server.files["/version"] = b'{"gitVersion": "v1.34.3"}'
        write_kubeconfig(tmp_path / "config", server.url)
        strict = f"import urllib3; urllib3.PoolManager(ca_certs='ca.crt').request('GET', '{server.url}', retries=0)"

        assert "Key Identifier" in shell.run(f'python3 -c "{strict}" 2>&1 | tail -n 1')
        assert "Kubernetes v1.34.3" in shell.run("upkeep doctor", check=False)


def write_kubeconfig(file, server):
    cluster = {"name": "c", "cluster": {"server": server, "certificate-authority": "ca.crt"}}
    contexts = [{"name": "c", "context": {"cluster": "c"}}]
    file.write_text(json.dumps({"current-context": "c", "contexts": contexts, "clusters": [cluster]}))
