"""Dry-runs each write before a run, so that an invalid spec changes no child at all."""

from collections.abc import Mapping

from upkeep.components.api import ROLE_BINDING, Json
from upkeep.components.child import Child, Ref, rendering_of
from upkeep.components.documents import dig, without
from upkeep.kube.client import ApiError, Client
from upkeep.kube.drift import FieldSet, annexed, lost_fields
from upkeep.reconciler.amending import amend
from upkeep.reconciler.errors import BlockedError, ConvergeError, RefusedError
from upkeep.reconciler.planning import is_spent


def rehearse(
    client: Client, children: list[Child], owned: Mapping[Ref, Json], recorded: Mapping[Ref, Json]
) -> dict[Ref, ConvergeError]:
    """Returns the refusals that may pass, and raises the first that will not."""
    refusals = {}
    for child in children:
        try:
            live = owned.get(child.ref)
            if live and is_spent(child, live):
                rehearse_successor(client, child)
            else:
                _rehearse_one(client, child, live, dig(recorded.get(child.ref), "inputs"))
        except ApiError as error:
            if is_invalid(error):
                raise RefusedError("InvalidSpec", str(error)) from None
            # Checking a binding for escalation needs its Role, which the same run is about to make.
            if not (child.api == ROLE_BINDING and error.code == 404):
                refusals[child.ref] = _passing(child, error)
    return refusals


def is_invalid(error: ApiError | str) -> bool:
    """Judged by its words, which are all that Pulumi passes on."""
    text = str(error)
    return (" is invalid: " in text and "already allocated" not in text) or "failed to create typed patch" in text


def rehearse_successor(client: Client, child: Child) -> None:
    """A running Pod is not stopped for one that could never be made."""
    try:
        client.rehearse(child.api, child.marked(name=f"{child.ref.name}.next").manifest)
    except ApiError as error:
        # The old Pod still counts against the quota.
        if "exceeded quota" not in str(error):
            raise


def _rehearse_one(client: Client, child: Child, live: Json | None, last_applied: Json | None) -> None:
    try:
        client.rehearse(child.api, child.manifest)
    except ApiError as error:
        if not (live and is_invalid(error) and (lost := swapped(child, live, last_applied))):
            raise
        # Someone swapped a value of ours for one that cannot stand beside it, such as another number
        # for a port or another handler for a probe. Once theirs is ours, the apply removes it.
        parents = [path[:-1] for path in lost]
        amend(client, child.ref, live, lambda latest: {"metadata": {"managedFields": annexed(latest, parents)}})
        client.rehearse(child.api, child.manifest)


def swapped(child: Child, live: Json, last_applied: Json | None) -> list[FieldSet]:
    if rendering_of(live) is None:
        # The original operator's child never had our values, but a person may have set a variable by hand.
        return [path for path in lost_fields(child.manifest, live) if path[-1:] in (("f:value",), ("f:valueFrom",))]
    applied = next(
        (known for known in (child.manifest, last_applied) if rendering_of(known) == rendering_of(live)), None
    )
    return lost_fields(without(applied, child.live_fields), live) if applied else []


def _passing(child: Child, error: ApiError) -> ConvergeError:
    if error.code == 0:
        raise error
    if error.code == 404 and "namespace" not in str(error):
        missing = f"the cluster has no {child.api.kind} in {child.api.api_version}"
        return BlockedError("KindMissing", f"{missing}; install its CRD")
    return ConvergeError("ChildRefused", str(error))
