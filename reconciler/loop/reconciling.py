"""One pass over one object. It reads the latest facts and never asks which event woke it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from upkeep.components.core.app import App
from upkeep.components.core.status import Health, State
from upkeep.components.kinds.kind import Kind
from upkeep.components.kinds.settings import Settings
from upkeep.components.schema.model import InvalidSpecError
from upkeep.kube.client import Client
from upkeep.kube.documents import condition, digest
from upkeep.kube.errors import ApiError
from upkeep.kube.types import Ref
from upkeep.reconciler.cache.informers import Cache
from upkeep.reconciler.cache.view import LiveView
from upkeep.reconciler.decisions.backoff import Pace
from upkeep.reconciler.decisions.custom_resource import FINALIZER, Subject
from upkeep.reconciler.decisions.errors import ConvergeError
from upkeep.reconciler.decisions.planning import Cause, Plan, Wanted, make_plan
from upkeep.reconciler.decisions.result import Priority, Verdict
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.loop.applying import converge
from upkeep.reconciler.loop.finalizing import destroy, destroy_records
from upkeep.reconciler.loop.orphaning import Markers
from upkeep.reconciler.loop.reporting import Reporter
from upkeep.reconciler.loop.retention import delete_keeping_claims, record_retention
from upkeep.reconciler.loop.stale_state import Strays
from upkeep.reconciler.sources.syncing import Sync
from upkeep.reconciler.telemetry import events
from upkeep.reconciler.telemetry.metrics import DRIFT_REPAIRS


class Reconciler:
    def __init__(
        self,
        client: Client,
        cache: Cache,
        kinds: Mapping[str, Kind[Any]],
        settings: Settings,
        wake: Callable[[Ref, Priority], None],
    ) -> None:
        self._client, self._cache, self._kinds = client, cache, kinds
        self._settings, self._wake = settings, wake
        self._syncs: dict[Ref, Sync] = {}
        self._paces: dict[Ref, Pace] = {}
        self._reporter = Reporter(client)
        self._strays = Strays(client, cache)
        self._markers = Markers(client, cache.state_namespace)

    def reconcile(self, ref: Ref, runner: Runner | None) -> Verdict:
        """Without a runner, the pass does all but run the engine, and says if that is needed."""
        if ref.namespace in self._cache.barred_namespaces():
            return Verdict(again_in=10)
        verdict = self._reconcile(ref, runner)
        return replace(verdict, again_in=min(verdict.again_in, self._strays.again_in(ref)))

    def _reconcile(self, ref: Ref, runner: Runner | None) -> Verdict:
        # Before a run, ask the server: a pause or a deletion may not have reached the cache yet.
        document = self._cache.fresh_subject(ref) if runner else self._cache.subject(ref)
        subject = (
            Subject(self._kinds[ref.api.kind], document, self._reporter.generation(ref, document)) if document else None
        )
        if strays := self._strays.due(ref, subject):
            if runner is None:
                return Verdict(needs_engine=True)
            self._strays.discard(runner, strays)
        if subject is None:
            self._paces.pop(ref, None)
            self._syncs.pop(ref, None)
            self._reporter.forget(ref)
            self._cache.orphaning.pop(ref, None)
            self._cache.keep_lookups(ref, ())
            return Verdict()

        pace = self._paces.setdefault(ref, Pace())
        if subject.deleting:
            verdict = self._finalize(subject, pace, runner)
        elif FINALIZER not in subject.finalizers and _has_spec(subject):
            # This write wakes the next pass.
            self._client.patch_metadata(ref.api, subject.document, finalizers=[*subject.others_finalizers, FINALIZER])
            return Verdict()
        else:
            live = LiveView(self._client, self._cache, subject)
            unmarked = self._markers.ensure(subject, live)
            verdict = self._maintain(subject, live, pace, runner)
            if unmarked:
                verdict = replace(verdict, warnings=(*verdict.warnings, *unmarked), again_in=min(verdict.again_in, 60))
            self._cache.keep_lookups(ref, live.looked_up)
        self._reporter.report(subject, verdict)
        return replace(verdict, priority=Priority.EDIT) if subject.edited and verdict.priority is None else verdict

    def _maintain(self, subject: Subject, live: LiveView, pace: Pace, runner: Runner | None) -> Verdict:
        kind, sync = subject.kind, self._sync_of(subject)
        if sync:
            live.progress = sync.progress
        try:
            app = kind.parse(subject.document, self._settings.get(kind.api.kind), ignore_unknown=True)
            wanted = Wanted.of(subject, app, live)
        except InvalidSpecError as error:
            return Verdict(Health(State.STALLED, error.reason, str(error)), failed=True, synced=True)

        if not subject.paused:
            record_retention(self._client, wanted)
        if sync and not subject.paused:
            if self._is_obsolete(subject, app, live):
                delete_keeping_claims(self._client, subject, "the daemon itself deleted the object")
                return Verdict()
            sync.step(subject, app, live, runner)
            live.progress = sync.progress
        plan = make_plan(wanted, live.owned, self._cache.stamps(subject).get(""))
        try:
            report = kind.observe(app, live)
        except InvalidSpecError as error:
            return Verdict(Health(State.STALLED, error.reason, str(error)), failed=True, synced=True)
        poll = _poll_interval(subject) if live.polled else math.inf

        if subject.paused:
            verdict = Verdict(_paused(report.health, plan), again_in=poll)
        elif plan.has_work:
            verdict = self._converge(wanted, plan, pace, runner)
            verdict = replace(verdict, synced=verdict.failed)
        elif plan.departing:
            verdict = Verdict(Health(State.RECONCILING, "Waiting", plan.summary()))
        else:
            pace.succeeded()
            verdict = Verdict(report.health, synced=True, again_in=poll)
        if sync and not subject.paused:
            verdict = _with_sync(verdict, sync)
        verdict = replace(verdict, again_in=min(verdict.again_in, wanted.requeue_after))
        return replace(verdict, own_status=report.status, warnings=(*app.warnings, *report.warnings))

    def _sync_of(self, subject: Subject) -> Sync | None:
        ref, feed = subject.ref, subject.kind.feed
        if feed and (ref not in self._syncs or self._syncs[ref].uid != subject.uid):
            wake = partial(self._wake, ref, Priority.CHANGE)
            self._syncs[ref] = Sync(self._client, self._cache, feed, subject.uid, wake)
        return self._syncs.get(ref)

    def _is_obsolete(self, subject: Subject, app: App[Any], live: LiveView) -> bool:
        """By the cache first, and before anything is deleted, by the server."""
        feed, readers = subject.kind.feed, (live.lookup, lambda api, name: self._client.get(Ref(api, "", name)))
        return feed is not None and all(feed.is_obsolete(app, read) for read in readers)

    def _converge(self, wanted: Wanted, plan: Plan, pace: Pace, runner: Runner | None) -> Verdict:
        subject, underway = wanted.subject, Health(State.RECONCILING, "Converging", plan.summary())
        attempt = digest([subject.uid, subject.generation, wanted.stamp, plan.summary(), plan.evidence])
        if failure := pace.standing_failure(attempt):
            return _failed(failure, pace)
        if plan.cause is Cause.DRIFT and (pause := pace.repair_pause):
            message = f"something keeps undoing repairs, so they are slowed down: {plan.summary()}"
            return Verdict(Health(State.RECONCILING, "Contested", message), failed=True, again_in=pause)
        if runner is None:
            # A retry keeps showing its last failure.
            ready = condition(subject.document, "Ready")
            news = subject.edited or ready.get("status") == "True" or ready.get("reason") == "Paused"
            return Verdict(underway if news else None, needs_engine=True)

        try:
            done = converge(runner, wanted)
            runner.sweep(plan.surplus)
        except (ConvergeError, ApiError) as error:
            return _note_failure(attempt, error, pace)
        pace.succeeded()
        if done and done.cause is Cause.DRIFT:
            pace.repaired()
            DRIFT_REPAIRS.labels(subject.kind.api.kind).inc()
        if done:
            events.record(self._client, subject, "Repaired" if done.cause is Cause.DRIFT else "Applied", done.summary())
        # The watches report the run's writes, which wakes the pass that judges readiness. The timer is for
        # a child of a kind that was installed too recently to be watched.
        return Verdict(again_in=5)

    def _finalize(self, subject: Subject, pace: Pace, runner: Runner | None) -> Verdict:
        if subject.finalizers == subject.others_finalizers or "orphan" in subject.finalizers:
            return Verdict()  # In an orphaning delete, garbage collection must first release the children.
        if failure := pace.standing_failure(Cause.DELETE):
            return _failed(failure, pace)
        if runner is None:
            deleting = Health(State.RECONCILING, "Deleting", "removing the children")
            return Verdict(deleting if subject.edited else None, needs_engine=True)
        try:
            orphaning = self._cache.orphaning.get(subject.ref) == subject.uid or self._markers.show_orphaning(subject)
            # One stack of records per pass, dependants first, so that others get their turn.
            if not orphaning and (stack := max(self._cache.stamps(subject), default="")):
                destroy_records(runner, subject, stack)
                return Verdict(needs_engine=True, priority=Priority.RESYNC)
            left = destroy(runner, subject, orphaning=orphaning)
            if not left:
                runner.discard(subject)
        except (ConvergeError, ApiError) as error:
            return _note_failure(Cause.DELETE, error, pace)
        if left:
            waiting = Health(State.RECONCILING, "Deleting", f"waiting for {', '.join(map(str, left))} to go")
            return Verdict(waiting, again_in=30)
        self._client.patch_metadata(subject.kind.api, subject.document, finalizers=subject.others_finalizers)
        # Last, because a repeated attempt must come to the same decision.
        self._markers.remove(subject)
        return Verdict()


def _has_spec(subject: Subject) -> bool:
    """The original CRDs admit an object without a spec. Ours then refuses any write to it but its status."""
    return "spec" in subject.document


def _paused(health: Health, plan: Plan) -> Health:
    message = "nothing is changed until it is resumed"
    if plan.has_work or plan.departing:
        return Health(State.IDLE, "Paused", f"{message}; {plan.summary()}")
    if health.state is not State.READY:
        return Health(State.IDLE, "Paused", f"{message}; {health.message}")
    return Health(State.READY, "Paused", message)


def _with_sync(verdict: Verdict, sync: Sync) -> Verdict:
    synced = verdict.synced and (verdict.failed or sync.has_result)
    verdict = replace(verdict, synced=synced, again_in=min(verdict.again_in, sync.seconds_left))
    if sync.needs_engine and not verdict.needs_engine:
        # Behind all other work, so that a large sync starves no one.
        verdict = replace(verdict, needs_engine=True, priority=Priority.RESYNC)
    return replace(verdict, failed=verdict.failed or sync.progress.failure is not None)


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
