"""Finds the ConfigMaps and Secrets that a workload reads, among those that the same stack declares."""

from collections.abc import Iterator, Mapping

from upkeep.components.core.child import Child
from upkeep.components.workloads.config_hash import Use, uses
from upkeep.kube.documents import dig
from upkeep.kube.pod_templates import template_path
from upkeep.kube.types import Json, Ref


def used_by(workload: Child) -> Iterator[Use]:
    """Yields each reference of the child's pods, if it has any."""
    path = template_path(workload.api)
    if path is not None and dig(workload.manifest, *path, "spec", "containers"):
        yield from uses(dig(workload.manifest, *path, "spec"))


def data_read(workload: Child, objects: Mapping[Ref, Child]) -> Iterator[tuple[Use, Json]]:
    """Yields each reference to one of the `objects`, with all of that object's data."""
    for use in used_by(workload):
        if source := objects.get(Ref(use.api, workload.ref.namespace, use.name)):
            yield use, source.manifest.get("data", {}) | source.manifest.get("binaryData", {})
