"""Finds the folder's own ConfigMaps and Secrets that a workload reads."""

from collections.abc import Iterator, Mapping

from upkeep.components.core.child import Child
from upkeep.components.workloads.config_hash import Use, uses
from upkeep.kube.documents import dig
from upkeep.kube.pod_templates import template_path
from upkeep.kube.types import Json, Ref


def data_read(workload: Child, objects: Mapping[Ref, Child]) -> Iterator[tuple[Use, Json]]:
    """Yields each reference to one of the `objects`, with all of that object's data."""
    path = template_path(workload.api)
    pod = None if path is None else dig(workload.manifest, *path, "spec")
    for use in uses(pod) if dig(pod, "containers") and pod else ():
        if source := objects.get(Ref(use.api, workload.ref.namespace, use.name)):
            yield use, source.manifest.get("data", {}) | source.manifest.get("binaryData", {})


def missing_keys(workload: Child, objects: Mapping[Ref, Child]) -> Iterator[str]:
    """Yields a warning for each required key that the folder does not give. A controller may yet add it."""
    for use, data in data_read(workload, objects):
        if use.key and use.key not in data and not use.optional:
            yield f"{workload.ref} needs the key {use.key}, which the manifest of {use.api.kind}/{use.name} lacks"
