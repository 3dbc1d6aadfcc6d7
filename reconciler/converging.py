"""Brings an object's children to what is wanted. It trusts no cache: every write follows a fresh read."""

from dataclasses import replace

from upkeep.components.api import CLAIM, POD, Json
from upkeep.components.child import Child, Ref, conflict, rendering_of, with_live_fields
from upkeep.kube.client import Client
from upkeep.reconciler.errors import BlockedError, RefusedError
from upkeep.reconciler.ownership import may_inherit, may_write
from upkeep.reconciler.planning import Plan, Wanted, is_spent, make_plan
from upkeep.reconciler.rehearsal import rehearse
from upkeep.reconciler.running import Runner, goes_at_once
from upkeep.reconciler.takeover import take_over


def converge(runner: Runner, wanted: Wanted) -> Plan | None:
    """Returns the plan that was carried out, or None if there proved to be nothing to do."""
    state = runner.states.load(wanted.subject)
    if take_over(runner.client, wanted.subject, wanted.seen) - wanted.seen.keys():
        return None  # The watches will report them, and the next pass renders with their ports and volumes in view.
    owned = read_owned(runner.client, wanted, list(state.recorded))
    children = [with_live_fields(child, owned.get(child.ref)) for child in wanted.children]
    whole = make_plan(wanted, owned, state.stamp)

    writes = [child for child in children if child.ref in whole.writes]
    refusals = rehearse(runner.client, writes, owned, state.recorded)
    held_back = _held_back(children, whole, owned, set(refusals))
    spent = {child.ref for child in writes if child.ref in owned and is_spent(child, owned[child.ref])}
    absent = {*whole.departing, *held_back, *spent}
    wanted = replace(wanted, children=[child for child in children if child.ref not in absent])
    plan = make_plan(wanted, {ref: live for ref, live in owned.items() if ref not in absent}, state.stamp)

    if state.stamp and state.stamp.refusal and state.stamp._replace(refusal="") == wanted.stamp:
        raise RefusedError("InvalidSpec", state.stamp.refusal)
    worth_a_run = bool(plan.writes or plan.surplus) if absent else plan.has_work
    if worth_a_run:
        runner.up(wanted, plan, state, owned)
    # Last, so that a failed run stops nothing. A Pod's going wakes the pass that makes its successor.
    stopping = {ref: owned[ref] for ref in spent - held_back}
    runner.sweep(stopping | {ref: live for ref, live in plan.surplus.items() if not goes_at_once(ref, live)})
    for refusal in refusals.values():
        raise refusal
    return whole if worth_a_run or stopping else None


def read_owned(client: Client, wanted: Wanted, recorded: list[Ref]) -> dict[Ref, Json]:
    children = {child.ref: child for child in wanted.children}
    needed = [*children, *sorted(wanted.held, key=str)]
    owned = {}
    for ref in dict.fromkeys([*needed, *recorded]):
        live = client.get(ref)
        if live and (may_write(wanted.subject, live) or (ref in children and may_inherit(children[ref], live))):
            owned[ref] = live
        elif live and ref in needed:
            raise BlockedError("Conflict", conflict(ref, live, str(wanted.subject.ref)))
    return owned


def _held_back(children: list[Child], plan: Plan, owned: dict[Ref, Json], refused: set[Ref]) -> set[Ref]:
    """The children that sit a run out because some were refused. Creations and repairs go ahead."""
    held = set(refused)
    # A claim that may not grow breaks nothing, and its size cannot be edited back.
    if any(ref in owned and ref.api != CLAIM for ref in refused):
        # Half an edit could break a running app, as a new port in the Ingress but not in the Service would.
        existing = (child for child in children if child.ref in owned)
        held |= {child.ref for child in existing if rendering_of(owned[child.ref]) != rendering_of(child.manifest)}
    if refused - owned.keys():
        # An Ingress stays until the HTTPRoute that replaces it can be made. A Pod told to stop always stops.
        held |= {ref for ref in plan.surplus if ref.api != POD}
    return held
