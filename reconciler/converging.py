"""Brings an object's children to what is wanted, or removes them, through one engine run."""

import logging
from dataclasses import dataclass, replace

from upkeep.components.api import CLAIM, POD, Json
from upkeep.components.child import OWNER_UID, Child, Ref, conflict, controller
from upkeep.components.documents import dig, replaced
from upkeep.kube.client import Client
from upkeep.reconciler.checkpoint import forgetting, recorded_children
from upkeep.reconciler.drift import amended_by_kubectl, applied_fields
from upkeep.reconciler.errors import BlockedError, ConvergeError, RefusedError
from upkeep.reconciler.metrics import ENGINE_RUNS
from upkeep.reconciler.ownership import is_claim_of, may_delete, may_inherit, may_write
from upkeep.reconciler.planning import Cause, Plan, Wanted, is_spent, make_plan, rendering_of
from upkeep.reconciler.rehearsal import is_invalid, rehearse
from upkeep.reconciler.runs import Program, Run
from upkeep.reconciler.state import Stamp, StateStore, StoredState
from upkeep.reconciler.status import shorten
from upkeep.reconciler.subject import Subject, is_terminating, title
from upkeep.reconciler.worker import Worker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Converger:
    """Trusts no cache: every write and delete follows a fresh read of its target."""

    client: Client
    states: StateStore
    worker: Worker

    def up(self, wanted: Wanted) -> Plan | None:
        """Returns the plan that was carried out, or None if there proved to be nothing to do."""
        subject = wanted.subject
        state = self.states.load(subject)
        recorded = recorded_children(state.checkpoint, subject.kind.child_apis)
        owned = self._read_owned(wanted, list(recorded))
        children = [_with_live_fields(child, owned.get(child.ref)) for child in wanted.children]
        plan = make_plan(wanted, owned, state.stamp)

        refusals = rehearse(self.client, [child for child in children if child.ref in plan.writes], owned, recorded)
        held_back = _held_back(children, plan, owned, set(refusals))
        spent = {child.ref for child in children if child.ref in owned and is_spent(child, owned[child.ref])}
        absent = {*plan.departing, *held_back, *spent}
        whole = plan
        wanted = replace(wanted, children=[child for child in children if child.ref not in absent])
        plan = make_plan(wanted, {ref: live for ref, live in owned.items() if ref not in absent}, state.stamp)

        if state.stamp and state.stamp.refusal and state.stamp._replace(refusal="") == wanted.stamp:
            raise RefusedError("InvalidSpec", state.stamp.refusal)
        worth_a_run = bool(plan.writes or plan.surplus) if absent else plan.has_work
        if worth_a_run:
            trusted = _trusted(wanted, plan, recorded, owned)
            program = Program(subject.kind.api.kind, wanted.app, wanted.children)
            self._run(subject, plan.cause, state, trusted, program, wanted.stamp)
        # Last, so that a failed run stops nothing. The Pod's going wakes the pass that makes its successor.
        stopping = {ref: owned[ref] for ref in (spent & whole.writes.keys()) - held_back}
        self.sweep(stopping | {ref: live for ref, live in plan.surplus.items() if not _goes_at_once(ref, live)})
        for refusal in refusals.values():
            raise refusal
        return whole if worth_a_run or stopping else None

    def sweep(self, orphans: dict[Ref, Json]) -> None:
        """Delete children that no state knows of, without waiting."""
        for ref, live in orphans.items():
            self.client.delete(ref.api, live)

    def destroy(self, subject: Subject, *, orphaning: bool) -> list[Ref]:
        """Returns the children that are still there."""
        state = self.states.load(subject)
        recorded = recorded_children(state.checkpoint, subject.kind.child_apis)
        marked = self._list_marked(subject)
        doomed = {} if orphaning else _doomed(subject, marked)
        trusted = {
            ref
            for ref, live in doomed.items()
            if ref in recorded and _describes(recorded[ref], live) and _goes_at_once(ref, live)
        }
        if trusted:
            self._run(subject, Cause.DELETE, state, trusted, None, None)
        self.sweep({ref: live for ref, live in doomed.items() if ref not in trusted and not is_terminating(live)})
        for ref, live in marked.items():
            # The original operator's claim has an owner reference, which garbage collection would follow.
            if ref.api == CLAIM and ref not in doomed and dig(controller(live), "uid") == subject.uid:
                self.client.patch_metadata(CLAIM, live, ownerReferences=None)
        return [ref for ref in doomed if (left := self.client.get(ref)) and may_write(subject, left)]

    def _run(
        self,
        subject: Subject,
        cause: Cause,
        state: StoredState,
        trusted: set[Ref],
        program: Program | None,
        stamp: Stamp | None,
    ) -> None:
        recorded = recorded_children(state.checkpoint, subject.kind.child_apis)
        checkpoint = forgetting(
            state.checkpoint, {entry["urn"] for ref, entry in recorded.items() if ref not in trusted}
        )
        log.debug("%s: running the engine (%s)", title(subject.ref), cause)
        ENGINE_RUNS.labels(subject.kind.api.kind, cause).inc()
        outcome = self.worker.run(Run(_stack_name(subject), checkpoint, program))
        error = shorten(outcome.error or "")
        if error:
            stamp = stamp._replace(refusal=error) if stamp and is_invalid(error) else None
        if outcome.checkpoint:
            self.states.save(subject, state, outcome.checkpoint, stamp)
        if error:
            raise RefusedError("InvalidSpec", error) if stamp else ConvergeError("RunFailed", error)

    def _read_owned(self, wanted: Wanted, recorded: list[Ref]) -> dict[Ref, Json]:
        children = {child.ref: child for child in wanted.children}
        needed = [*children, *sorted(wanted.held, key=str)]
        owned = {}
        for ref in dict.fromkeys([*needed, *recorded]):
            live = self.client.get(ref)
            if live and (may_write(wanted.subject, live) or (ref in children and may_inherit(children[ref], live))):
                owned[ref] = live
            elif live and ref in needed:
                raise BlockedError("Conflict", conflict(ref, live))
        return owned

    def _list_marked(self, subject: Subject) -> dict[Ref, Json]:
        return {
            Ref.to(api, live): live
            for api in subject.kind.child_apis
            for live in self.client.select(api, subject.ref.namespace, f"{OWNER_UID}={subject.uid}")
        }


def _doomed(subject: Subject, marked: dict[Ref, Json]) -> dict[Ref, Json]:
    """The children that go with the object."""
    claims = {ref: live for ref, live in marked.items() if ref.api == CLAIM and is_claim_of(subject, live)}
    others = {ref: live for ref, live in marked.items() if ref.api != CLAIM and applied_fields(live) is not None}
    # An orphaning delete that we did not witness shows only on the siblings: claims have no owner reference.
    orphaned = any(controller(live) is None for live in others.values())
    doomed = {ref: live for ref, live in others.items() if may_delete(subject, live)}
    return doomed if orphaned or subject.kind.retains_data(subject.document) else doomed | claims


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


def _goes_at_once(ref: Ref, live: Json) -> bool:
    """Pulumi waits for each deletion. One that takes a while is left to `sweep`, which does not."""
    return ref.api not in (CLAIM, POD) and not live["metadata"].get("finalizers") and not is_terminating(live)


def _trusted(wanted: Wanted, plan: Plan, recorded: dict[Ref, Json], owned: dict[Ref, Json]) -> set[Ref]:
    """The state entries that Pulumi may act on.

    Pulumi compares with its state and deletes by name. Without an entry it applies a wanted child afresh,
    which repairs it with no refresh, and leaves any other object alone.
    """
    renderings = {child.ref: rendering_of(child.manifest) for child in wanted.children}
    accurate = {ref for ref, entry in recorded.items() if ref in owned and _describes(entry, owned[ref])}
    drifted = {ref for ref in plan.writes if rendering_of(owned.get(ref)) == renderings[ref]}
    # An update would strip what kubectl added, and so restart pods once more after a `rollout restart`.
    amended = {ref for ref in plan.writes if amended_by_kubectl(owned.get(ref))}
    removable = {ref for ref, live in plan.surplus.items() if _goes_at_once(ref, live)}
    return (accurate & {*renderings, *removable}) - drifted - amended


def _describes(entry: Json, live: Json) -> bool:
    same_object = dig(entry, "outputs", "metadata", "uid") == live["metadata"]["uid"]
    return bool(same_object and rendering_of(entry.get("inputs")) == rendering_of(live))


def _with_live_fields(child: Child, live: Json | None) -> Child:
    """`ignore_changes` needs a state entry; this also holds where the state is lost."""
    manifest = child.manifest
    for path in child.live_fields if live else ():
        manifest = replaced(manifest, path, dig(live, *path.split(".")))
    return replace(child, manifest=manifest)


def _stack_name(subject: Subject) -> str:
    readable = title(subject.ref).lower().replace("/", ".")
    return f"{readable[:80]}.{subject.uid[:8]}"
