"""A small manifest of each kind."""

from copy import deepcopy

from tests.components.dsapi.dsapi_samples import SCHEDULER
from tests.components.gameserver.games import game
from tests.support.samples import WEB
from upkeep.components.registry import KINDS
from upkeep.kube.documents import replaced

SPECS = {
    "AppService": WEB,
    "DevcontainerApp": {"statefulset": {"image": "box:1", "sshPublicKeyList": ["a key"]}},
    "ServerManager": game(),
    "DSApi": SCHEDULER,
    "DSMaster": SCHEDULER,
    "DSWorker": SCHEDULER,
    "DSAlert": SCHEDULER,
    "Repo": {"url": "http://127.0.0.1:9", "mirror": {"size": "1Gi"}},
}


def manifest(kind, namespace, name="app", changes=None):
    """`changes` are values by their path in the spec."""
    api, spec = KINDS[kind].api, deepcopy(SPECS[kind])
    # A host belongs to one app in a cluster, which tests share.
    if "hostname" in spec:
        spec["hostname"] = f"{namespace}.example.com"
    metadata = {"name": name, "namespace": namespace} if api.namespaced else {"name": name}
    for path, value in (({} if api.namespaced else {"mirror.namespace": namespace}) | (changes or {})).items():
        spec = replaced(spec, path, value)
    return {"apiVersion": api.api_version, "kind": kind, "metadata": metadata, "spec": spec}


def title(document):
    metadata = document["metadata"]
    return "/".join(filter(None, (document["kind"], metadata.get("namespace"), metadata["name"])))
