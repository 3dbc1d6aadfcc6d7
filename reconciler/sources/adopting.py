"""Records that are an object's but in none of its stacks: the original operator's, or an earlier namesake's."""

from collections.abc import Mapping

from upkeep.components.core.child import OWNER, OWNER_UID
from upkeep.components.core.source import Records, Source
from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.types import Api, Json, Ref
from upkeep.reconciler.decisions.custom_resource import CustomResource
from upkeep.reconciler.decisions.ownership import may_write
from upkeep.reconciler.engine.pruning import prune


def find_leftovers(client: Client, source: Source, resource: CustomResource) -> dict[Ref, Json]:
    selector = f"{source.origin_label}={resource.ref.name},{OWNER_UID}!={resource.uid}"
    found = {Ref.to(api, record): record for api in source.definitions for record in client.select(api, "", selector)}
    return {
        ref: record
        for ref, record in found.items()
        if may_write(resource, record) or is_inherited(source, resource, record)
    }


def settle_leftovers(client: Client, source: Source, leftovers: Mapping[Ref, Json], records: Records) -> None:
    """Call it once the wanted ones have been adopted. The others go, unless they are to be kept."""
    staying = records.kept | {child.ref for child in records.children}
    for ref, record in leftovers.items():
        released(client, source, ref.api, record)
    prune(client, {ref: live for ref, live in leftovers.items() if ref not in staying})


def is_inherited(source: Source, resource: CustomResource, record: Json) -> bool:
    unmarked = dig(record, "metadata", "annotations", OWNER) is None
    return unmarked and bool(dig(record, "metadata", "labels", source.origin_label) == resource.ref.name)


def released(client: Client, source: Source, api: Api, record: Json) -> Json:
    """Without the original operator's finalizers, which no one else would ever remove."""
    finalizers = record["metadata"].get("finalizers", [])
    others_only = [name for name in finalizers if name not in source.record_finalizers]
    return record if others_only == finalizers else client.patch_metadata(api, record, finalizers=others_only)
