"""Finds the ConfigMaps and Secrets that a user's own program has declared so far."""

from collections.abc import Iterator, Sequence
from typing import Any

import pulumi

from upkeep.components.core.child import Child
from upkeep.components.program.resources import type_token
from upkeep.components.program.state import resolved
from upkeep.components.workloads.inline_secrets import secret_data
from upkeep.components.workloads.references import used_by
from upkeep.kube.documents import dig
from upkeep.kube.types import CONFIG_MAP, SECRET, Api, Json, Ref

_TYPES = {type_token(api): api for api in (CONFIG_MAP, SECRET)}


def declared_data(children: Sequence[Child]) -> dict[Ref, Child]:
    """Returns those of the types that the children read. It waits for each, as for any output."""
    read = {use.api for child in children for use in used_by(child)}
    found = {}
    for api, resource in _below(pulumi.runtime.get_root_resource()):
        metadata = resolved(resource.metadata) if api in read else None
        if name := dig(metadata, "name"):
            ref = Ref(api, dig(metadata, "namespace", default="default"), name)
            found[ref] = Child(api, {"metadata": metadata, "data": _data(api, resource)})
    return found


def _below(parent: pulumi.Resource | None) -> Iterator[tuple[Api, Any]]:
    """Leaves out other apps' children, as a folder does."""
    # The SDK has no public way to walk the resources.
    for resource in list(parent._childResources) if parent else ():
        if resource.pulumi_resource_type in _TYPES:
            yield _TYPES[resource.pulumi_resource_type], resource
        elif not resource.pulumi_resource_type.startswith("upkeep:"):
            yield from _below(resource)


def _data(api: Api, resource: Any) -> Json:
    """Returns the values by key, each as secret as its source."""
    data: Json = {}
    for output in (resource.data, resource.string_data if api == SECRET else resource.binary_data):
        values = {key: output[key] for key in resolved(output) or {}}
        # A preview that the server has not answered still has `stringData`.
        data |= secret_data(**values) if api == SECRET and output is not resource.data else values
    return data
