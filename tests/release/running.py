"""The apps that run through an upgrade, and what of them must stay as it is."""

import json
import re
from collections import Counter

from tests.release.apps import apps
from tests.support.cluster import uid
from tests.support.waiting import until

NAMESPACES = ("default", "full")
_RANDOM_SUFFIX = r"(-[b-z2-9]{6,10})?-[bcdfghj-np-tv-xz24-9]{5}$"
_TYPES = "pods,pvc,deployments,statefulsets,jobs,services,secrets,configmaps,ingresses,hpa,pdb,sa,roles,rolebindings"


def released_apps(repository):
    """The minimal and the full input of each kind, with each Repo reading that URL."""
    names = [f"{kind}-{size}" for kind in ("web", "dev", "game", "ds", "repo") for size in ("minimal", "full")]
    chosen = {name: app for name, app in apps().items() if name in names}
    chosen["web-minimal"]["spec"]["ports"] = [{"port": 80}]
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


def addresses(objects):
    """Each Service's type, address and ports."""
    services = {key: item["spec"] for key, item in objects.items() if item["kind"] == "Service"}
    return {key: [spec["type"], spec["clusterIP"], spec.get("ports")] for key, spec in services.items()}


def starts(cluster):
    """How many pods each workload has had scheduled. A bare Pod, or one of a StatefulSet, counts by its own name."""
    events = (event for event in listed(cluster, "events").values() if event["reason"] == "Scheduled")
    pods = {event["involvedObject"]["uid"]: event["involvedObject"] for event in events}
    return Counter(f"{pod['namespace']}/{re.sub(_RANDOM_SUFFIX, '', pod['name'])}" for pod in pods.values())


def restarted_twice(before, after):
    """The workloads that an upgrade has given more new pods than they have had in all before it."""
    return {name: count - before[name] for name, count in after.items() if name in before and count > 2 * before[name]}


def births(resources):
    """When each entry of a Pulumi state was made. A rebuild would make them anew."""
    return {entry["urn"]: entry["created"] for entry in resources}
