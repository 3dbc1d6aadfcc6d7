"""The apps that run through an upgrade, and what of them must stay as it is."""

import json
import re

from tests.release.apps import apps
from tests.support.cluster import container, uid
from tests.support.waiting import until

NAMESPACES = ("default", "full")
_REVISION = "deployment.kubernetes.io/revision"
_TYPES = "pods,pvc,deployments,statefulsets,jobs,services,secrets,configmaps,ingresses,hpa,pdb,sa,roles,rolebindings"


def released_apps(repository):
    """The minimal and the full input of each kind, with each Repo reading that URL."""
    names = [f"{kind}-{size}" for kind in ("web", "dev", "game", "ds", "repo") for size in ("minimal", "full")]
    chosen = {name: app for name, app in apps().items() if name in names}
    for app in chosen.values():
        if app["kind"] == "Repo":
            app["spec"]["url"] = repository
            app["spec"].pop("proxy", None)
    return chosen


def apply(cluster, documents):
    listed = {"apiVersion": "v1", "kind": "List", "items": list(documents)}
    cluster.everywhere().kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=json.dumps(listed))


def prepare(cluster):
    """Makes all that those apps refer to."""
    cluster.kubectl("create", "namespace", "full")
    claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    needed = [
        ("Secret", "login", {"stringData": {"username": "ada", "password": "only-an-example"}}),
        ("Secret", "keys", {"stringData": {"ada": "ssh-ed25519 AAAA ada"}}),
        ("ConfigMap", "options", {"data": {"colour": "green"}}),
        ("PersistentVolumeClaim", "logs", {"spec": claim}),
    ]
    apply(
        cluster,
        (
            {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "full"}} | body
            for kind, name, body in needed
        ),
    )


def listed(cluster, types):
    """Objects of any namespace, each under a title such as `Pod/default/game`."""
    items = json.loads(cluster.kubectl("get", types, "--all-namespaces", "-o", "json").stdout)["items"]
    return {title(item): item for item in items}


def title(document):
    place = document["metadata"]
    return "/".join(filter(None, [document["kind"], place.get("namespace"), place["name"]]))


def settled(cluster):
    """All in the apps' namespaces, once nothing is being rolled out or deleted."""

    def check():
        found = {key: item for key, item in listed(cluster, _TYPES).items() if key.split("/")[1] in NAMESPACES}
        for key, item in found.items():
            assert "deletionTimestamp" not in item["metadata"], key
            if item["kind"] in ("Deployment", "StatefulSet"):
                status, wanted = item["status"], item["spec"]["replicas"]
                assert status.get("observedGeneration") == item["metadata"]["generation"], key
                counts = [status.get(count, 0) for count in ("replicas", "updatedReplicas", "readyReplicas")]
                assert counts == [wanted] * 3, key
        return found

    return until(check, 120)


def uids(objects, kind=None):
    return {key: uid(item) for key, item in objects.items() if kind in (None, item["kind"])}


def replaced(before, after, kind=None):
    """The titles of those that have gone, or that are now another object."""
    return sorted(key for key, _ in uids(before, kind).items() - uids(after, kind).items())


def specs(objects):
    return {key: item["spec"] for key, item in objects.items() if "spec" in item}


def births(resources):
    """When each entry of a Pulumi state was made. A rebuild would make them anew."""
    return {entry["urn"]: entry["created"] for entry in resources}


def without_api_pods(objects):
    """Leaves out what the upgrade rolls on purpose: a DSApi's pods, and their template."""
    kept = {key: item for key, item in objects.items() if not re.fullmatch(r"Pod/\w+/ds-api-deployment-.*", key)}
    return {
        key: item | {"spec": item["spec"] | {"template": None}} if key.endswith("/ds-api-deployment") else item
        for key, item in kept.items()
    }


def assert_api_rolled_once(before, after):
    keys = [key for key in before if key.endswith("/ds-api-deployment")]
    assert keys
    for key in keys:
        old, new = (int(each[key]["metadata"]["annotations"][_REVISION]) for each in (before, after))
        assert new == old + 1
        assert {"name": "PYTHON_GATEWAY_ENABLED", "value": "false"} in container(after[key])["env"]
