"""Brings an object's children to what is wanted. It trusts no cache: every write follows a fresh read."""

from dataclasses import replace
from functools import partial

from upkeep.components.core.child import Child, conflict, spec_hash_of, with_live_fields
from upkeep.kube.client import Client
from upkeep.kube.managed_fields import FieldSet, with_fields_taken, with_our_entry
from upkeep.kube.patching import amend
from upkeep.kube.types import CLAIM, POD, Json, Ref
from upkeep.reconciler.decisions.errors import BlockedError, RefusedError
from upkeep.reconciler.decisions.ownership import may_inherit, may_write, metadata_repair
from upkeep.reconciler.decisions.planning import DesiredState, Plan, is_final, make_plan, needs_replacement
from upkeep.reconciler.engine.runner import Runner, goes_at_once
from upkeep.reconciler.loop.adopting import take_over
from upkeep.reconciler.loop.dry_run import dry_run_all


def converge(runner: Runner, desired: DesiredState) -> Plan | None:
    """Returns the plan that was carried out, or None if there proved to be nothing to do."""
    state = runner.states.load(desired.resource)
    if take_over(runner.client, desired.resource, desired.seen) - desired.seen.keys():
        return None  # The watches will report them, and the next pass renders with their ports and volumes in view.
    owned = read_owned(runner.client, desired, list(state.recorded))
    children = [with_live_fields(child, owned.get(child.ref)) for child in desired.children]
    whole = make_plan(desired, owned, state.last_applied)

    flawed = [child for child in children if child.ref in whole.writes]
    to_patch = [child for child in flawed if is_final(child, owned.get(child.ref))]
    writes = [child for child in flawed if child not in to_patch]
    refusals, to_take = dry_run_all(runner.client, writes, owned, state.recorded)
    held_back = _held_back(children, whole, owned, set(refusals))
    to_replace = {child.ref for child in writes if child.ref in owned and needs_replacement(child, owned[child.ref])}
    absent = {*whole.terminating, *held_back, *to_replace}
    desired = replace(desired, children=[child for child in children if child.ref not in absent])
    plan = make_plan(desired, {ref: live for ref, live in owned.items() if ref not in absent}, state.last_applied)

    if (
        state.last_applied
        and state.last_applied.refusal
        and state.last_applied._replace(refusal="") == desired.last_applied
    ):
        raise RefusedError("InvalidSpec", state.last_applied.refusal)
    for child in to_patch:
        amend(runner.client, child.ref, owned[child.ref], partial(metadata_repair, child))
    _take_fields(runner.client, [child for child in desired.children if child.ref in to_take], owned, to_take)
    worth_a_run = bool(plan.writes or plan.to_prune) if absent else plan.has_work
    if worth_a_run:
        runner.up(desired, plan, state, owned)
    # Last, so that a failed run stops nothing. A Pod's going wakes the pass that makes its successor.
    # If this run has made a Pod, that one wakes it instead: it may have used the quota that a successor needs.
    made_a_pod = any(ref.api == POD and ref not in owned for ref in plan.writes)
    stopping = {} if made_a_pod else {ref: owned[ref] for ref in to_replace - held_back}
    runner.prune(stopping | {ref: live for ref, live in plan.to_prune.items() if not goes_at_once(ref, live)})
    for refusal in refusals.values():
        raise refusal
    return whole if worth_a_run or stopping else None


def read_owned(client: Client, desired: DesiredState, recorded: list[Ref]) -> dict[Ref, Json]:
    children = {child.ref: child for child in desired.children}
    needed = [*children, *sorted(desired.held, key=str)]
    owned = {}
    for ref in dict.fromkeys([*needed, *recorded]):
        live = client.get(ref)
        if live and (may_write(desired.resource, live) or (ref in children and may_inherit(children[ref], live))):
            owned[ref] = live
        elif live and ref in needed:
            raise BlockedError("Conflict", conflict(ref, live, str(desired.resource.ref)))
    return owned


def _take_fields(
    client: Client, children: list[Child], owned: dict[Ref, Json], fields: dict[Ref, list[FieldSet]]
) -> None:
    """Takes ownership of the fields that the dry runs named, and dry-runs those children as they then are."""

    def patch(ref: Ref, live: Json) -> Json:
        entered = {"metadata": {"managedFields": with_our_entry(ref.api, live)}}
        return {"metadata": {"managedFields": with_fields_taken(entered, fields[ref])}}

    for child in children:
        amend(client, child.ref, owned[child.ref], partial(patch, child.ref))
    for refusal in dry_run_all(client, children, {}, {}).refusals.values():
        raise refusal


def _held_back(children: list[Child], plan: Plan, owned: dict[Ref, Json], refused: set[Ref]) -> set[Ref]:
    """The children that sit a run out because some were refused. Creations and repairs go ahead."""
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
