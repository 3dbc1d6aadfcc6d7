"""Decides which children an update skips or deletes, and which go with their object."""

from collections.abc import Collection, Mapping

from upkeep.components.core.child import Child, spec_hash_of
from upkeep.kube.documents import dig
from upkeep.kube.types import CLAIM, POD, Json, Ref
from upkeep.reconciler.decisions.custom_resource import CustomResource, is_terminating
from upkeep.reconciler.decisions.ownership import may_delete
from upkeep.reconciler.decisions.planning import Plan


def deletes_at_once(ref: Ref, live: Json) -> bool:
    """Tells whether Pulumi may delete a child. It waits for each deletion, so slow ones are pruned instead."""
    return ref.api not in (CLAIM, POD) and not live["metadata"].get("finalizers") and not is_terminating(live)


def held_back(children: list[Child], plan: Plan, owned: Mapping[Ref, Json], refused: set[Ref]) -> set[Ref]:
    """Returns the children that an update skips because some were refused. Creations and repairs go ahead."""
    held = set(refused)
    # A claim that may not grow breaks nothing, and its size cannot be edited back.
    if any(ref in owned and ref.api != CLAIM for ref in refused):
        # Half an edit could break a running app, as a new port in the Ingress but not in the Service would.
        existing = (child for child in children if child.ref in owned)
        held |= {child.ref for child in existing if spec_hash_of(owned[child.ref]) != spec_hash_of(child.manifest)}
    if refused - owned.keys():
        # An Ingress stays until the HTTPRoute that replaces it can be made. A Pod told to stop always stops.
        held |= {ref for ref in plan.to_prune if ref.api != POD}
    return held


def left_to_prune(plan: Plan, owned: Mapping[Ref, Json], to_replace: Collection[Ref]) -> dict[Ref, Json]:
    """Returns the children to delete after the run: those that need replacement, and those that are slow to go."""
    # A new Pod may have used the quota that a replacement needs. Its event starts a reconcile that checks again.
    made_a_pod = any(ref.api == POD and ref not in owned for ref in plan.writes)
    slow = {ref: live for ref, live in plan.to_prune.items() if not deletes_at_once(ref, live)}
    return slow if made_a_pod else {ref: owned[ref] for ref in to_replace} | slow


def lost_claims(desired: Collection[Ref], recorded: Mapping[Ref, Json], owned: Mapping[Ref, Json]) -> list[str]:
    """Returns the names of the desired claims that someone has deleted since the stack's last run."""
    lost = []
    for ref, entry in recorded.items():
        if ref.api != CLAIM or ref not in desired:
            continue
        live = owned.get(ref)
        if not live or is_terminating(live) or live["metadata"]["uid"] != dig(entry, "outputs", "metadata", "uid"):
            lost.append(ref.name)
    return lost


def deleted_with(resource: CustomResource, labelled: Mapping[Ref, Json]) -> dict[Ref, Json]:
    """Returns the children that go with their object. Claims are decided apart from these."""
    return {ref: live for ref, live in labelled.items() if ref.api != CLAIM and may_delete(resource, live)}
