"""Brings an object's children to what is wanted, or removes them, through one engine run."""

import logging
from dataclasses import dataclass, replace

from upkeep.components.api import Json
from upkeep.components.child import Child, Ref
from upkeep.components.documents import dig, replaced, without
from upkeep.reconciler.checkpoint import forgetting, recorded_children
from upkeep.reconciler.client import ApiError, Client
from upkeep.reconciler.drift import FieldSet, amended_by_kubectl, annexed, lost_fields
from upkeep.reconciler.errors import BlockedError, ConvergeError, RefusedError
from upkeep.reconciler.metrics import ENGINE_RUNS
from upkeep.reconciler.ownership import OWNER_UID, describe_owner, may_delete, may_write
from upkeep.reconciler.planning import Cause, Plan, Wanted, make_plan, rendering_of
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

        # A child that cannot be applied now sits this run out, and holds up no other.
        refusals = self._rehearse([child for child in children if child.ref in plan.writes], owned)
        absent = {*refusals, *plan.departing}
        wanted = replace(wanted, children=[child for child in children if child.ref not in absent])
        # What it replaces stays meanwhile, as an Ingress does until its HTTPRoute can be made.
        spared = absent | set(plan.surplus if refusals else ())
        plan = make_plan(wanted, {ref: live for ref, live in owned.items() if ref not in spared}, state.stamp)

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
        """Delete children that no state knows of any more."""
        for ref, live in orphans.items():
            self.client.delete(ref.api, live)

    def destroy(self, subject: Subject) -> list[Ref]:
        """Returns the children that are still there."""
        state = self.states.load(subject)
        recorded = recorded_children(state.checkpoint, subject.kind.child_apis)
        trusted = {
            ref
            for ref, live in self._list_deletable(subject).items()
            if ref in recorded and _describes(recorded[ref], live) and not is_terminating(live)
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
            stamp = stamp._replace(refusal=error) if stamp and _is_invalid(error) else None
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

    def _rehearse(self, children: list[Child], owned: dict[Ref, Json]) -> dict[Ref, ConvergeError]:
        """Dry-run each write, so that an invalid spec changes no child at all. Returns the passing refusals."""
        refusals = {}
        for child in children:
            try:
                self._rehearse_one(child, owned.get(child.ref))
            except ApiError as error:
                refusals[child.ref] = _refusal(child, error)
                if isinstance(refusals[child.ref], RefusedError):
                    raise refusals[child.ref] from None
        return refusals

    def _rehearse_one(self, child: Child, live: Json | None) -> None:
        try:
            self.client.rehearse(child.api, child.manifest)
        except ApiError as error:
            drifted = live and rendering_of(live) == rendering_of(child.manifest)
            if not (live and drifted and _is_invalid(error)):
                raise
            # Someone swapped a value of ours for one that cannot stand beside it, such as another number
            # for a port or another handler for a probe. Once theirs is ours, the apply removes it.
            lost = lost_fields(without(child.manifest, child.live_fields), live)
            self._annex(child.ref, live, [path[:-1] for path in lost])
            self.client.rehearse(child.api, child.manifest)

    def _annex(self, ref: Ref, live: Json, paths: list[FieldSet]) -> None:
        # The child's controller is busy writing its status just after such an edit.
        for retries_left in reversed(range(5)):
            try:
                self.client.patch_metadata(ref.api, live, managedFields=annexed(live, paths))
                return
            except ApiError as error:
                fresh = self.client.get(ref) if error.code == 409 and retries_left else None
                if fresh is None or fresh["metadata"]["uid"] != live["metadata"]["uid"]:
                    raise
                live = fresh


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
    return (accurate & {*renderings, *plan.surplus}) - drifted - amended


def _describes(entry: Json, live: Json) -> bool:
    same_object = dig(entry, "outputs", "metadata", "uid") == live["metadata"]["uid"]
    return bool(same_object and rendering_of(entry.get("inputs")) == rendering_of(live))


def _with_live_fields(child: Child, live: Json | None) -> Child:
    """`ignore_changes` needs a state entry; this also holds where the state is lost."""
    manifest = child.manifest
    for path in child.live_fields if live else ():
        manifest = replaced(manifest, path, dig(live, *path.split(".")))
    return replace(child, manifest=manifest)


def _is_invalid(error: ApiError | str) -> bool:
    """Judged by its words, which are all that Pulumi passes on."""
    return " is invalid: " in str(error) and "already allocated" not in str(error)


def _refusal(child: Child, error: ApiError) -> ConvergeError:
    if error.code == 0:
        raise error
    if _is_invalid(error):
        return RefusedError("InvalidSpec", str(error))
    if error.code == 404 and "namespace" not in str(error):
        return BlockedError(
            "KindMissing", f"the cluster has no {child.api.kind} in {child.api.api_version}; install its CRD"
        )
    return ConvergeError("ChildRefused", str(error))


def _stack_name(subject: Subject) -> str:
    readable = title(subject.ref).lower().replace("/", ".")
    return f"{readable[:80]}.{subject.uid[:8]}"
