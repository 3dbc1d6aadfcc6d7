"""Lets `pulumi destroy` delete an unretained claim, and nothing else.

Pulumi itself never deletes a claim. An unretained one is owned by a marker: a Lease whose name ends in a random
suffix. A patch adds the owner reference.

- `destroy` skips the patch, which is deleted with the stack. It deletes the marker, and Kubernetes the claim.
- `up` removes a patch that is no longer declared before it deletes the marker, so the claim stays.
- In another cluster there is no marker of that name to delete.
"""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.core.child import Child
from upkeep.components.program.cluster import Cluster
from upkeep.components.program.resources import declare
from upkeep.kube.client import Client
from upkeep.kube.documents import dig, digest
from upkeep.kube.types import CLAIM, LEASE, Json, Ref

_PREFIX = "upkeep-volume-"
_FINALIZER = "upkeep.dev/pulumi-up"


def declare_claim(
    parent: pulumi.Resource, logical_name: str, child: Child, earlier: Sequence[pulumi.Resource], cluster: Cluster
) -> pulumi.CustomResource:
    """Declares a claim that Pulumi never deletes and, unless it is retained, its marker."""
    marker = None
    if cluster.can_patch and not child.retained:
        marker = k8s.coordination.v1.Lease(
            # Pulumi makes the object's name from this one, which must therefore be valid in Kubernetes.
            _PREFIX + digest([cluster.stack, logical_name])[:10],
            metadata={"namespace": child.ref.namespace},
            spec={"holder_identity": cluster.stack},
            opts=pulumi.ResourceOptions(parent=parent, depends_on=earlier),
        )
    # Since the claim depends on its marker, a protected claim stops `destroy` before the marker goes.
    claim = declare(parent, logical_name, child, [marker] if marker else earlier, None)
    marker_uid = _patch(parent, logical_name, claim, marker) if marker else None
    # Pulumi removes a patch only at the end of a run that succeeds, and never one that a lost state held.
    if (client := cluster.client) and not pulumi.runtime.is_dry_run():
        pulumi.Output.all(claim.id, marker_uid).apply(lambda known: _remove_other_markers(client, *known))
    return claim


def markers(claim: Json) -> list[Json]:
    owners = dig(claim, "metadata", "ownerReferences", default=[])
    return [owner for owner in owners if owner["kind"] == LEASE.kind and owner["name"].startswith(_PREFIX)]


def delete_claim(client: Client, claim: Json) -> None:
    """Deletes a claim that the program no longer declares."""
    # The provider fails to remove a patch whose claim is gone. A finalizer that goes with the patch makes it wait.
    owned = {f'k:{{"uid":"{marker["uid"]}"}}' for marker in markers(claim)}
    for entry in claim["metadata"].get("managedFields", []):
        if (
            entry["operation"] == "Apply"
            and owned & dig(entry, "fieldsV1", "f:metadata", "f:ownerReferences", default={}).keys()
        ):
            metadata = {key: claim["metadata"][key] for key in ("name", "namespace", "uid")} | {
                "finalizers": [_FINALIZER]
            }
            client.apply(
                CLAIM, {"apiVersion": CLAIM.api_version, "kind": CLAIM.kind, "metadata": metadata}, entry["manager"]
            )
    client.delete(CLAIM, claim)


def _patch(parent: pulumi.Resource, logical_name: str, claim: Any, marker: Any) -> pulumi.Output[str]:
    """Makes the marker the claim's owner. Returns the marker's UID once that is done."""
    owner = {
        "apiVersion": LEASE.api_version,
        "kind": LEASE.kind,
        "name": marker.metadata.name,
        "uid": marker.metadata.uid,
    }
    metadata: Any = {
        "name": claim.metadata.name,
        "namespace": claim.metadata.namespace,
        # The patch fails on any claim but the one in the stack's state.
        "uid": claim.metadata.uid,
        "annotations": {"pulumi.com/skipAwait": "true"},
        "ownerReferences": [owner],
    }
    opts = pulumi.ResourceOptions(parent=parent, deleted_with=pulumi.runtime.get_root_resource())
    patch = k8s.core.v1.PersistentVolumeClaimPatch(logical_name, metadata=metadata, opts=opts)
    return patch.id.apply(lambda _: marker.metadata.uid)


def _remove_other_markers(client: Client, claim_id: str, kept_uid: str | None) -> None:
    ref = Ref(CLAIM, *claim_id.split("/"))
    claim = client.get(ref) or {}
    if stale := [owner for owner in markers(claim) if owner["uid"] != kept_uid]:
        owners = [owner for owner in claim["metadata"]["ownerReferences"] if owner not in stale]
        client.patch(ref, {"metadata": {"uid": claim["metadata"]["uid"], "ownerReferences": owners}})
