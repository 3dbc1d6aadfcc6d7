"""Brings an object's children to what is wanted, or removes them, through one engine run."""

import logging
from dataclasses import dataclass, replace

from upkeep.components.api import Json
from upkeep.components.child import OWNER_UID, Child, Ref, describe_owner
from upkeep.components.documents import dig, replaced
from upkeep.kube.client import Client
from upkeep.reconciler.checkpoint import forgetting, recorded_children
from upkeep.reconciler.drift import amended_by_kubectl
from upkeep.reconciler.errors import BlockedError, ConvergeError, RefusedError
from upkeep.reconciler.metrics import ENGINE_RUNS
from upkeep.reconciler.ownership import may_delete, may_write
from upkeep.reconciler.planning import Cause, Plan, Wanted, make_plan, rendering_of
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
        absent = {*plan.departing, *_held_back(children, plan, owned, set(refusals))}
        wanted = replace(wanted, children=[child for child in children if child.ref not in absent])
        plan = make_plan(wanted, {ref: live for ref, live in owned.items() if ref not in absent}, state.stamp)

        if state.stamp and state.stamp.refusal and state.stamp._replace(refusal="") == wanted.stamp:
            raise RefusedError("InvalidSpec", state.stamp.refusal)
        worth_a_run = bool(plan.writes or plan.surplus) if absent else plan.has_work
        if worth_a_run:
            trusted = _trusted(wanted, plan, recorded, owned)
            program = Program(subject.kind.api.kind, wanted.app, wanted.children)
            self._run(subject, plan.cause, state, trusted, program, wanted.stamp)
        for refusal in refusals.values():
            raise refusal
        return plan if worth_a_run else None

    def sweep(self, orphans: dict[Ref, Json]) -> None:
        """Delete children that no state knows of, without waiting."""
        for ref, live in orphans.items():
            self.client.delete(ref.api, live)

    def destroy(self, subject: Subject) -> list[Ref]:
        """Returns the children that are still there."""
        state = self.states.load(subject)
        recorded = recorded_children(state.checkpoint, subject.kind.child_apis)
        trusted = {
            ref
            for ref, live in self._list_deletable(subject).items()
            if ref in recorded and _describes(recorded[ref], live) and _goes_at_once(live)
        }
        if trusted:
            self._run(subject, Cause.DELETE, state, trusted, None, None)
        left = self._list_deletable(subject)
        self.sweep({ref: live for ref, live in left.items() if not is_terminating(live)})
        return list(self._list_deletable(subject) if left else left)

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
        needed = [child.ref for child in wanted.children]
        owned = {}
        for ref in dict.fromkeys([*needed, *recorded]):
            live = self.client.get(ref)
            if live and may_write(wanted.subject, live):
                owned[ref] = live
            elif live and ref in needed:
                raise BlockedError("Conflict", f"{ref} already exists and {describe_owner(live)}; delete or rename one")
        return owned

    def _list_deletable(self, subject: Subject) -> dict[Ref, Json]:
        return {
            Ref.to(api, live): live
            for api in subject.kind.child_apis
            for live in self.client.select(api, subject.ref.namespace, f"{OWNER_UID}={subject.uid}")
            if may_delete(subject, live)
        }


def _held_back(children: list[Child], plan: Plan, owned: dict[Ref, Json], refused: set[Ref]) -> set[Ref]:
    """The children that sit a run out because some were refused. Creations and repairs go ahead."""
    held = set(refused)
    if refused & owned.keys():
        # Half an edit could break a running app, as a new port in the Ingress but not in the Service would.
        existing = (child for child in children if child.ref in owned)
        held |= {child.ref for child in existing if rendering_of(owned[child.ref]) != rendering_of(child.manifest)}
    if refused - owned.keys():
        # An Ingress stays until the HTTPRoute that replaces it can be made.
        held |= plan.surplus.keys()
    return held


def _goes_at_once(live: Json) -> bool:
    """Pulumi waits for each deletion. One that a finalizer delays is left to `sweep`, which does not."""
    return not live["metadata"].get("finalizers") and not is_terminating(live)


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
    removable = {ref for ref, live in plan.surplus.items() if _goes_at_once(live)}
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
