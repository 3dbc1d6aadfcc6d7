"""An app's real waker as a process of this machine, since the sandbox's node runs no container."""

import base64
import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import yaml

from tests.support.cluster import container
from tests.support.waiting import until
from upkeep.components.sleep.protocol import PHASE
from upkeep.kube.documents import dig
from upkeep.kube.types import CONFIG_MAP, DEPLOYMENT


@contextmanager
def waker(cluster, name, folder, address, app_address):
    """It has its Deployment's options and its own ServiceAccount. The addresses stand for its pod's and the app's."""
    place = yaml.safe_load(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]
    (folder / "ca.crt").write_bytes(base64.b64decode(place["certificate-authority-data"]))
    (folder / "namespace").write_text(cluster.namespace)
    (folder / "token").write_text(cluster.kubectl("create", "token", f"{name}-waker").stdout.strip())
    own, server = container(cluster.get(DEPLOYMENT, f"{name}-waker")), urlsplit(place["server"])
    options = json.loads(own["args"][0]) | {"account": str(folder), "direct": app_address, "monitors": app_address}
    env = {
        "KUBERNETES_SERVICE_HOST": server.hostname,
        "KUBERNETES_SERVICE_PORT": str(server.port),
        "NODE_NAME": "here",
        "POD_IP": address,
    }
    with subprocess.Popen(
        [sys.executable, *own["command"][1:], json.dumps(options)], env=env, stdout=subprocess.DEVNULL
    ) as running:
        try:
            process = psutil.Process(running.pid)
            until(
                lambda: [each for each in process.net_connections() if each.status == "LISTEN"][len(options["tcp"]) :]
            )
            yield process
        finally:
            running.kill()


def phase(cluster, name):
    return dig(cluster.get(CONFIG_MAP, f"{name}-waker"), "metadata", "annotations", PHASE)


def report(cluster, name, request, pods=1):
    """Writes what a waker would."""
    cluster.patch(CONFIG_MAP, f"{name}-waker", data={"request": request, "pods": str(pods)})


def put_to_sleep(cluster, api, name, pods=1):
    """Reports as a waker does for an unused app, without its waits. Returns the object."""
    report(cluster, name, "idle", pods)
    until(lambda: phase(cluster, name) == "Draining")
    report(cluster, name, "sleep", pods)
    return cluster.when(api, name, "Ready", "Sleeping", status="False")
