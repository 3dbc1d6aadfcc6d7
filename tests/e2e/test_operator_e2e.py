"""The image from deploy/Dockerfile, installed as the docs say. No daemon runs outside the cluster here."""

import json
import os
import subprocess

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from tests.components.dsapi.dsapi_samples import DS, SCHEDULER
from tests.components.gameserver.games import GAME, game
from tests.e2e.node.product_image import REFERENCE
from tests.support.cluster import Cluster, container
from tests.support.installation import DEV, install, uninstall
from tests.support.samples import APP
from tests.support.upstream import chart_archive
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import REPO, VERSION
from upkeep.kube.types import CLAIM, DEPLOYMENT, LEASE, POD, SERVICE
from upkeep.sandbox.programs import kubernetes_bin

HEALTH = "/www/dolphinscheduler/actuator/health"
# As process 1, a program that does not handle SIGTERM would hold its pod for the whole grace period.
STOPPABLE = ["sh", "-c", 'trap exit TERM; "$@" & wait', "sh"]
ACCOUNTS = "root:x:0:0:root:/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n"


class Installed:
    def __init__(self, node):
        self.home = Cluster(node.kubeconfig, "upkeep-system")
        self.manifests = install(self.home, f"--image={REFERENCE}")

    @property
    def pods(self):
        return {pod["metadata"]["name"]: pod for pod in self.home.select(POD)}

    @property
    def leader(self):
        return self.home.get(LEASE, "upkeep")["spec"].get("holderIdentity", "").partition("_")[0]

    @property
    def log(self):
        return "".join(self.home.kubectl("logs", name, check=False).stdout for name in self.pods)

    def shell(self, script):
        return self.home.kubectl("exec", self.leader, "--", "sh", "-c", script, check=False)

    def await_pods(self):
        done = self.home.kubectl("rollout", "status", "deployment/upkeep", "--timeout=110s", check=False)
        assert done.returncode == 0, self.home.kubectl("describe", "pods").stdout + self.log
        until(lambda: self.leader in self.pods)


@pytest.fixture(scope="module")
def daemon(node, product_image):
    installed = Installed(node)
    installed.await_pods()
    yield installed
    log = installed.log
    restarts = [pod["status"]["containerStatuses"][0]["restartCount"] for pod in installed.pods.values()]
    uninstall(installed.home, installed.manifests)
    until(lambda: not installed.pods)
    assert "forbidden: User" not in log
    assert "Traceback" not in log
    assert restarts == [0, 0]


def helm(folder, *arguments):
    homes = {f"HELM_{home}_HOME": str(folder / "helm") for home in ("CACHE", "CONFIG", "DATA")}
    command = [kubernetes_bin() / "helm", *arguments]
    done = subprocess.run(command, env=os.environ | homes, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def web(node):
    image = node.image("listener", entrypoint=[*STOPPABLE, "httpd", "-f", "-p", "8080"])
    return {"image": image, "size": 1, "ports": [{"port": 80, "targetPort": 8080}]}


def test_the_pod_converges_repairs_and_deletes_every_namespaced_kind(cluster, node, daemon):
    pages = {f"{HEALTH}/liveness": "UP", f"{HEALTH}/readiness": "UP"}
    # The startup probe sets the admin's password with bash.
    files = pages | {"/bin/bash": "#!/bin/sh\n"}
    node.image("stoppable-api", files=files, cmd=[*STOPPABLE, "httpd", "-f", "-p", "12345", "-h", "/www"])
    devbox = node.image("plain-devbox", programs=["sshd", "ssh-keygen"], files={"/etc/passwd": ACCOUNTS})
    app = web(node)
    # The stand-in has no Java, with which a pod would wait for its database.
    scheduler = {"repository": "localhost/stoppable-api", "version": "1", "wait_for_dependencies": False}
    apps = {
        (APP, "web"): app,
        (DEV, "dev"): {"statefulset": {"image": devbox, "sshPublicKeyList": ["ssh-ed25519 AAAA ada"]}},
        (GAME, "game"): game({"image": app["image"], "image_pull_policy": "Never"}),
        (DS, "ds"): SCHEDULER | scheduler | {"node_port": 30346},
    }

    for (api, name), spec in apps.items():
        cluster.create(api, name, spec=spec)

    for api, name in apps:
        cluster.ready(api, name, seconds=180)
    cluster.delete(SERVICE, "web")
    until(lambda: cluster.get(SERVICE, "web"))
    address = daemon.pods[daemon.leader]["status"]["podIP"]
    families = text_string_to_metric_families(urllib3.request("GET", f"http://{address}:8080/metrics").data.decode())
    runs = [sample for family in families for sample in family.samples if sample.name == "upkeep_engine_runs_total"]
    assert {sample.labels["kind"] for sample in runs if sample.value} >= {api.kind for api, _ in apps}
    for api, name in apps:
        cluster.delete(api, name)
    until(lambda: not any(cluster.get(api, name) for api, name in apps), 120)
    until(lambda: not cluster.select(SERVICE))
    assert ["deletionTimestamp" in claim["metadata"] for claim in cluster.select(CLAIM)] == [False, False]


def test_a_mirror_pod_of_the_same_image_serves_a_chart_to_helm(cluster, node, tmp_path):
    upstream = tmp_path / "upstream"
    upstream.mkdir()
    (upstream / "hello-1.2.3.tgz").write_bytes(chart_archive("hello", "1.2.3"))
    helm(tmp_path, "repo", "index", upstream)
    node.spawn("charts", ["busybox", "httpd", "-f", "-p", f"{node.ip}:8879", "-h", upstream])
    mirror = {"namespace": cluster.namespace, "size": "1Gi"}

    cluster.create(REPO, "charts", spec={"url": f"http://{node.ip}:8879", "mirror": mirror})

    url = cluster.ready(REPO, "charts", seconds=180)["status"]["mirrorURL"]
    assert container(cluster.get(DEPLOYMENT, "charts-mirror"))["image"] == REFERENCE
    assert [record["spec"]["versionName"] for record in cluster.select(VERSION)] == ["1.2.3"]
    # From here on, only the mirror has the chart.
    (upstream / "hello-1.2.3.tgz").unlink()
    until(lambda: helm(tmp_path, "repo", "add", "mirror", url))
    helm(tmp_path, "install", "greeting", "mirror/hello", f"--namespace={cluster.namespace}")
    assert cluster.kubectl("get", "configmap/greeting", "-o=jsonpath={.data.version}").stdout == "1.2.3"
    cluster.delete(REPO, "charts")
    until(lambda: not cluster.get(REPO, "charts"), 120)
    assert cluster.select(VERSION) == []


def test_the_pod_is_unprivileged_under_an_init_and_logs_json(daemon):
    assert daemon.shell("id -un; cat /proc/1/comm").stdout.split() == ["upkeep", "tini"]
    assert "Read-only file system" in daemon.shell("touch /var/tmp/file").stderr
    # With -v, Python says where it found each module's code.
    imports = daemon.shell("python -v -c 'import upkeep.reconciler.engine.fast_engine'").stderr.splitlines()
    sources = [line for line in imports if line.startswith("# code object from")]
    assert sources
    assert [line for line in sources if ".pyc" not in line] == []
    assert {type(json.loads(line)) for line in daemon.log.splitlines()} == {dict}


def test_the_standby_takes_over_from_an_evicted_leader(cluster, node, daemon):
    leader = daemon.leader
    (standby,) = daemon.pods.keys() - {leader}
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": leader}}
    path = f"/api/v1/namespaces/{daemon.home.namespace}/pods/{leader}/eviction"

    daemon.home.kubectl("create", f"--raw={path}", "-f", "-", stdin=json.dumps(eviction))

    until(lambda: daemon.leader not in ("", leader))
    cluster.create(APP, "web", spec=web(node))
    cluster.ready(APP, "web", seconds=120)
    until(lambda: leader not in daemon.pods)
    assert standby in daemon.pods
    daemon.await_pods()


def test_the_daemon_runs_as_a_user_that_the_platform_picked(cluster, node, daemon):
    """As OpenShift's admission does, with an ID that the image does not know."""
    picked = {"spec": {"template": {"spec": {"securityContext": {"runAsUser": 1000660000, "runAsGroup": 0}}}}}
    daemon.home.kubectl("patch", "deployment/upkeep", "--patch", json.dumps(picked))
    daemon.await_pods()

    cluster.create(APP, "web", spec=web(node))

    cluster.ready(APP, "web", seconds=180)
    assert daemon.shell("id -u").stdout == "1000660000\n"
