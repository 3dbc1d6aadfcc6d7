"""One pass over one object. It reads the latest facts and never asks which event woke it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from upkeep.components.child import Ref
from upkeep.components.documents import condition, digest
from upkeep.components.health import Health, State, Status
from upkeep.components.kind import Kind
from upkeep.components.model import InvalidSpecError
from upkeep.kube.client import ApiError, Client
from upkeep.reconciler import events
from upkeep.reconciler.cache import Cache
from upkeep.reconciler.converging import Converger
from upkeep.reconciler.errors import ConvergeError
from upkeep.reconciler.live import LiveView
from upkeep.reconciler.ownership import enrol
from upkeep.reconciler.pacing import Pace
from upkeep.reconciler.planning import Cause, Plan, Wanted, make_plan
from upkeep.reconciler.state import STATE_OF, StateStore, secret_name, stamp_of
from upkeep.reconciler.status import compose, timestamp
from upkeep.reconciler.subject import FINALIZER, PAUSED, Subject


@dataclass(frozen=True)
class Verdict:
    """What a pass found, and what is to follow it."""

    health: Health | None = None
    """None leaves the status as it is."""
    own_status: Status | None = None
    failed: bool = False
    needs_engine: bool = False
    edited: bool = False
    again_in: float = math.inf


class Reconciler:
    def __init__(self, client: Client, cache: Cache, states: StateStore, kinds: Mapping[str, Kind[Any]]) -> None:
        self._client, self._cache, self._states, self._kinds = client, cache, states, kinds
        self._paces: dict[Ref, Pace] = {}

    def reconcile(self, ref: Ref, converger: Converger | None) -> Verdict:
        """Without a converger, the pass does all but run the engine, and says if that is needed."""
        # Before a run, ask the server: a pause or a deletion may not have reached the cache yet.
        document = self._client.get(ref) if converger else self._cache.subject(ref)
        subject = Subject(self._kinds[ref.api.kind], document) if document else None
        self._discard_leftover_state(ref, subject)
        if subject is None:
            self._paces.pop(ref, None)
            return Verdict()

        pace = self._paces.setdefault(ref, Pace())
        if subject.deleting:
            verdict = self._finalize(subject, pace, converger)
        elif FINALIZER not in subject.finalizers and _has_spec(subject):
            # This write wakes the next pass.
            self._client.patch_metadata(ref.api, subject.document, finalizers=[*subject.finalizers, FINALIZER])
            return Verdict()
        else:
            verdict = self._maintain(subject, pace, converger)
        self._report(subject, verdict)
        return replace(verdict, edited=subject.edited)

    def _maintain(self, subject: Subject, pace: Pace, converger: Converger | None) -> Verdict:
        kind, live = subject.kind, LiveView(self._client, self._cache, subject)
        try:
            app = kind.parse(subject.document, ignore_unknown=True)
            wanted = Wanted(subject, app, [enrol(child, subject) for child in kind.render(app, live)])
        except InvalidSpecError as error:
            return Verdict(Health(State.STALLED, "InvalidSpec", str(error)), failed=True)
        if subject.edited and app.warnings:
            events.record(self._client, subject, "IgnoredFields", "; ".join(app.warnings), warning=True)

        states = {secret["metadata"]["name"]: secret for secret in self._cache.states(subject.ref)}
        plan = make_plan(wanted, live.owned, stamp_of(states.get(secret_name(subject.uid))))
        report = kind.report(app, live)

        if subject.paused:
            ready = report.health.state is State.READY and not (plan.has_work or plan.departing)
            message = f"nothing is changed until the annotation {PAUSED} is removed"
            verdict = Verdict(Health(State.READY if ready else State.IDLE, "Paused", message))
        elif plan.has_work:
            verdict = self._converge(wanted, plan, pace, converger)
        elif plan.departing:
            verdict = Verdict(Health(State.RECONCILING, "Waiting", plan.summary()))
        else:
            pace.succeeded()
            verdict = Verdict(report.health, again_in=_poll_interval(subject) if live.polled else math.inf)
        return replace(verdict, own_status=report.status)

    def _converge(self, wanted: Wanted, plan: Plan, pace: Pace, converger: Converger | None) -> Verdict:
        subject, underway = wanted.subject, Health(State.RECONCILING, "Converging", plan.summary())
        attempt = digest([subject.uid, subject.generation, wanted.stamp, plan.summary(), plan.evidence])
        if failure := pace.standing_failure(attempt):
            return _failed(failure, pace)
        if plan.cause is Cause.DRIFT and (pause := pace.repair_pause):
            message = f"something keeps undoing repairs, so they are slowed down: {plan.summary()}"
            return Verdict(Health(State.RECONCILING, "Contested", message), failed=True, again_in=pause)
        if converger is None:
            # A retry keeps showing its last failure.
            news = subject.edited or condition(subject.document, "Ready").get("status") == "True"
            return Verdict(underway if news else None, needs_engine=True)

        try:
            done = converger.up(wanted)
            converger.sweep(plan.surplus)
        except (ConvergeError, ApiError) as error:
            return _note_failure(attempt, error, pace)
        pace.succeeded()
        if done and done.cause is Cause.DRIFT:
            pace.repaired()
        if done:
            events.record(self._client, subject, "Repaired" if done.cause is Cause.DRIFT else "Applied", done.summary())
        # The watches report the run's writes, which wakes the pass that judges readiness. The timer is for
        # a child of a kind that was installed too recently to be watched.
        return Verdict(again_in=5)

    def _finalize(self, subject: Subject, pace: Pace, converger: Converger | None) -> Verdict:
        if FINALIZER not in subject.finalizers or "orphan" in subject.finalizers:
            return Verdict()  # In an orphaning delete, garbage collection must first release the children.
        if failure := pace.standing_failure(Cause.DELETE):
            return _failed(failure, pace)
        if converger is None:
            deleting = Health(State.RECONCILING, "Deleting", "removing the children")
            return Verdict(deleting if subject.edited else None, needs_engine=True)
        try:
            left = converger.destroy(subject)
        except (ConvergeError, ApiError) as error:
            return _note_failure(Cause.DELETE, error, pace)
        if left:
            waiting = Health(State.RECONCILING, "Deleting", f"waiting for {', '.join(map(str, left))} to go")
            return Verdict(waiting, again_in=30)
        self._states.discard(subject.uid)
        others = [name for name in subject.finalizers if name != FINALIZER]
        self._client.patch_metadata(subject.kind.api, subject.document, finalizers=others)
        return Verdict()

    def _report(self, subject: Subject, verdict: Verdict) -> None:
        if (health := verdict.health) is None:
            return
        status = compose(subject, health, verdict.own_status, timestamp())
        if status == subject.document.get("status"):
            return
        self._client.replace(subject.kind.api, subject.document | {"status": status}, "status")
        before = condition(subject.document, "Ready")
        if verdict.failed or health.state is State.STALLED:
            if before.get("message") != status["conditions"][0]["message"]:
                events.record(self._client, subject, health.reason, health.message, warning=True)
        elif health.state is not State.RECONCILING and before.get("reason") != health.reason:
            events.record(self._client, subject, health.reason, health.message)

    def _discard_leftover_state(self, ref: Ref, subject: Subject | None) -> None:
        """State outlives an object whose finalizer was removed by hand."""
        uids = {secret["metadata"]["labels"][STATE_OF] for secret in self._cache.states(ref)}
        if strays := uids - {subject and subject.uid}:
            current = self._client.get(ref)
            for uid in strays - {current and current["metadata"]["uid"]}:
                self._states.discard(uid)


def _has_spec(subject: Subject) -> bool:
    """The original CRDs admit an object without a spec. Ours then refuses any write to it but its status."""
    return "spec" in subject.document


def _note_failure(attempt: str, error: ConvergeError | ApiError, pace: Pace) -> Verdict:
    failure = error if isinstance(error, ConvergeError) else ConvergeError("ApiError", str(error))
    pace.failed(attempt, failure)
    return _failed(failure, pace)


def _failed(failure: ConvergeError, pace: Pace) -> Verdict:
    return Verdict(failure.health, failed=True, again_in=pace.seconds_left)


def _poll_interval(subject: Subject) -> float:
    """Often while a rollout is young, then ever more rarely."""
    since = condition(subject.document, "Ready").get("lastTransitionTime")
    age = (datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds() if since else 0
    return min(max(age / 4, 1), 30)
