"""Finds the keys that a workload needs and the folder's own ConfigMaps and Secrets lack."""

from collections.abc import Iterator, Mapping

from upkeep.components.core.child import Child
from upkeep.components.workloads.references import data_read
from upkeep.kube.types import Ref


def missing_keys(workload: Child, objects: Mapping[Ref, Child]) -> Iterator[str]:
    """Yields a warning for each required key that the folder does not give. A controller may yet add it."""
    for use, data in data_read(workload, objects):
        if use.key and use.key not in data and not use.optional:
            yield f"{workload.ref} needs the key {use.key}, which the manifest of {use.api.kind}/{use.name} lacks"
