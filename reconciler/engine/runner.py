"""One engine run over one stack, from the state that can be trusted."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from upkeep.components.core.child import rendering_of
from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.errors import is_invalid
from upkeep.kube.managed_fields import amended_by_kubectl
from upkeep.kube.types import CLAIM, POD, Json, Ref
from upkeep.reconciler.decisions.custom_resource import Subject, is_terminating
from upkeep.reconciler.decisions.errors import ConvergeError, RefusedError
from upkeep.reconciler.decisions.last_applied import Stamp
from upkeep.reconciler.decisions.planning import Cause, Plan, Wanted, is_final
from upkeep.reconciler.decisions.status import shorten, timestamp
from upkeep.reconciler.engine.messages import Program
from upkeep.reconciler.engine.storage import InBackend, InSecrets
from upkeep.reconciler.engine.worker import Worker
from upkeep.reconciler.state.checkpoint import forgetting
from upkeep.reconciler.state.last_run import LoggedRun
from upkeep.reconciler.state.secrets import StackId, StateStore, StoredState
from upkeep.reconciler.telemetry.metrics import ENGINE_RUNS, ENGINE_SECONDS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    """Pulumi compares with its state and deletes by name, so it is shown only the entries that are true.

    Without an entry it applies a wanted child afresh, which repairs it with no refresh, and leaves any other
    object alone. The live objects given here must be freshly read.
    """

    client: Client
    store: StateStore
    worker: Worker

    @property
    def states(self) -> InSecrets | InBackend:
        backend = self.store.backend
        return InBackend(self.store, self.worker, backend) if backend else InSecrets(self.store, self.worker)

    def up(self, wanted: Wanted, plan: Plan, state: StoredState, owned: Mapping[Ref, Json]) -> None:
        renderings = {child.ref: rendering_of(child.manifest) for child in wanted.children}
        drifted = {ref for ref in plan.writes if rendering_of(owned.get(ref)) == renderings[ref]}
        # An update would strip what kubectl added, and so restart pods once more after a `rollout restart`.
        amended = {ref for ref in plan.writes if amended_by_kubectl(owned.get(ref))}
        removable = {ref for ref, live in plan.surplus.items() if goes_at_once(ref, live)}
        trusted = (_accurate(state, owned) & {*renderings, *removable}) - drifted - amended
        # With a trusted entry the engine leaves a running Pod or Job alone. Without one it would apply it.
        final = {child.ref for child in wanted.children if is_final(child, owned.get(child.ref))}
        trusted |= final & _accurate(state, owned)
        declared = [child for child in wanted.children if child.ref not in final - trusted]
        program = Program.of(wanted.subject.kind, wanted.app, declared)
        self._run(wanted.subject, plan.cause, state, trusted, program, wanted.stamp)

    def destroy(self, subject: Subject, state: StoredState, doomed: Mapping[Ref, Json]) -> None:
        trusted = {ref for ref in _accurate(state, doomed) if goes_at_once(ref, doomed[ref])}
        if trusted:
            self._run(subject, Cause.DELETE, state, trusted, None, None)
        self.sweep({ref: live for ref, live in doomed.items() if ref not in trusted and not is_terminating(live)})

    def discard(self, subject: Subject) -> None:
        """All the object's state."""
        main = StackId(subject.ref, subject.uid)
        for id_ in dict.fromkeys([*self.store.stacks(subject.ref, subject.uid), main]):
            self.states.discard(id_)

    def sweep(self, orphans: Mapping[Ref, Json]) -> None:
        """Delete children that no state knows of, without waiting."""
        for ref, live in orphans.items():
            self.client.delete(ref.api, live)

    def _run(
        self,
        subject: Subject,
        cause: Cause,
        state: StoredState,
        trusted: set[Ref],
        program: Program | None,
        stamp: Stamp | None,
    ) -> None:
        untrusted = {entry["urn"] for ref, entry in state.recorded.items() if ref not in trusted}
        log.debug("%s: running the engine (%s)", subject.ref.title, " ".join([cause, state.id.stack]).strip())
        ENGINE_RUNS.labels(subject.kind.api.kind, cause).inc()
        started, clock = timestamp(), time.monotonic()
        with ENGINE_SECONDS.labels(subject.kind.api.kind).time():
            state, outcome = self.states.run(state, forgetting(state.checkpoint, untrusted), program)
        error = shorten(outcome.error or "")
        if error:
            stamp = stamp._replace(refusal=error) if stamp and is_invalid(error) else None
        seconds = round(time.monotonic() - clock, 2)
        record = LoggedRun(started=started, seconds=seconds, cause=cause.value, error=error or None, log=outcome.log)
        self.states.save(replace(state, last_run=record), outcome, stamp)
        if error:
            raise RefusedError("InvalidSpec", error) if stamp else ConvergeError("RunFailed", error)


def goes_at_once(ref: Ref, live: Json) -> bool:
    """Pulumi waits for each deletion. One that takes a while is left to `sweep`, which does not."""
    return ref.api not in (CLAIM, POD) and not live["metadata"].get("finalizers") and not is_terminating(live)


def _accurate(state: StoredState, live: Mapping[Ref, Json]) -> set[Ref]:
    return {
        ref
        for ref, entry in state.recorded.items()
        if ref in live
        and dig(entry, "outputs", "metadata", "uid") == live[ref]["metadata"]["uid"]
        and rendering_of(entry.get("inputs")) == rendering_of(live[ref])
    }
