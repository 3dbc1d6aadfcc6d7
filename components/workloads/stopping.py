"""Stops a workload for a while, as for a backup or for sleep, and starts it again as it was."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from upkeep.components.core.app import App
from upkeep.components.core.child import Child
from upkeep.kube.documents import dig, replaced
from upkeep.kube.types import POD, SPEC_HASH, Api, Json

_REPLICAS = "upkeep.dev/replicas-when-running"
_NOT_OURS = ("deployment.kubernetes.io/", "kubectl.kubernetes.io/", "pulumi.com/")


def with_stopped(children: Sequence[Child], workload: Child) -> list[Child]:
    if workload.api == POD:
        return [child for child in children if child.ref != workload.ref]
    kept = tuple(field for field in workload.live_fields if field != "spec.replicas")
    stopped = replace(workload, manifest=replaced(workload.manifest, "spec.replicas", 0), live_fields=kept)
    stopped = stopped.marked(annotations={_REPLICAS: str(replicas_when_running(workload.manifest))})
    return [stopped if child is workload else child for child in children]


def replicas_when_running(workload: Json) -> int:
    stated = dig(workload, "spec", "replicas", default=1)
    return int(dig(workload, "metadata", "annotations", _REPLICAS, default=stated))


def started_again(app: App[Any], child: Child) -> Child:
    """Starts a workload that its kind holds and that `with_stopped` has stopped. Any other child is left as it is."""
    live = app.live.child(child.api, child.ref.name) if app.live and child.held else None
    if not (live and dig(live, "metadata", "annotations", _REPLICAS)):
        return child
    return restated(app, child.api, live, live["spec"] | {"replicas": replicas_when_running(live)}, without=_REPLICAS)


def restated(app: App[Any], api: Api, live: Json, spec: Json, *, without: str) -> Child:
    """Returns a held child as it is in the cluster, but with that spec and without one annotation."""
    metadata = live["metadata"]
    notes = {
        key: value
        for key, value in metadata["annotations"].items()
        if key not in (without, SPEC_HASH) and not key.startswith(_NOT_OURS)
    }
    return Child(api, app.manifest(api, metadata["name"], labels=metadata["labels"], annotations=notes, spec=spec))
