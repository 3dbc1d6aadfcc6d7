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
from upkeep.reconciler.decisions.backoff import Backoff
from upkeep.reconciler.decisions.custom_resource import FINALIZER, CustomResource
from upkeep.reconciler.decisions.errors import ReconcileError
from upkeep.reconciler.decisions.planning import Cause, DesiredState, Plan, make_plan
from upkeep.reconciler.decisions.result import Priority, Result
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.loop.applying import converge
from upkeep.reconciler.loop.finalizing import destroy, destroy_records
from upkeep.reconciler.loop.orphaning import Markers
from upkeep.reconciler.loop.reporting import Reporter
from upkeep.reconciler.loop.retention import delete_keeping_claims, record_retention
from upkeep.reconciler.loop.stale_state import StaleState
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
        self._backoffs: dict[Ref, Backoff] = {}
        self._reporter = Reporter(client)
        self._stale_state = StaleState(client, cache)
        self._markers = Markers(client, cache.state_namespace)

    def reconcile(self, ref: Ref, runner: Runner | None) -> Result:
        """Without a runner, the pass does all but run the engine, and says if that is needed."""
        if ref.namespace in self._cache.barred_namespaces():
            return Result(requeue_after=10)
        result = self._reconcile(ref, runner)
        return replace(result, requeue_after=min(result.requeue_after, self._stale_state.requeue_after(ref)))

    def _reconcile(self, ref: Ref, runner: Runner | None) -> Result:
        # Before a run, ask the server: a pause or a deletion may not have reached the cache yet.
        document = self._cache.fresh_resource(ref) if runner else self._cache.resource(ref)
        resource = (
            CustomResource(self._kinds[ref.api.kind], document, self._reporter.generation(ref, document))
            if document
            else None
        )
        if stale := self._stale_state.due(ref, resource):
            if runner is None:
                return Result(needs_engine=True)
            self._stale_state.discard(runner, stale)
        if resource is None:
            self._backoffs.pop(ref, None)
            self._syncs.pop(ref, None)
            self._reporter.forget(ref)
            self._cache.orphaning.pop(ref, None)
            self._cache.keep_lookups(ref, ())
            return Result()

        backoff = self._backoffs.setdefault(ref, Backoff())
        if resource.deleting:
            result = self._finalize(resource, backoff, runner)
        elif FINALIZER not in resource.finalizers and _has_spec(resource):
            # This write wakes the next pass.
            self._client.patch_metadata(ref.api, resource.document, finalizers=[*resource.others_finalizers, FINALIZER])
            return Result()
        else:
            live = LiveView(self._client, self._cache, resource)
            unmarked = self._markers.ensure(resource, live)
            result = self._maintain(resource, live, backoff, runner)
            if unmarked:
                result = replace(
                    result, warnings=(*result.warnings, *unmarked), requeue_after=min(result.requeue_after, 60)
                )
            self._cache.keep_lookups(ref, live.looked_up)
        self._reporter.report(resource, result)
        return replace(result, priority=Priority.EDIT) if resource.edited and result.priority is None else result

    def _maintain(self, resource: CustomResource, live: LiveView, backoff: Backoff, runner: Runner | None) -> Result:
        kind, sync = resource.kind, self._sync_of(resource)
        if sync:
            live.progress = sync.progress
        try:
            app = kind.parse(resource.document, self._settings.get(kind.api.kind), ignore_unknown=True)
            desired = DesiredState.of(resource, app, live)
        except InvalidSpecError as error:
            return Result(Health(State.STALLED, error.reason, str(error)), failed=True, synced=True)

        if not resource.paused:
            record_retention(self._client, desired)
        if sync and not resource.paused:
            if self._is_obsolete(resource, app, live):
                delete_keeping_claims(self._client, resource, "the daemon itself deleted the object")
                return Result()
            sync.step(resource, app, live, runner)
            live.progress = sync.progress
        plan = make_plan(desired, live.owned, self._cache.last_applied_by_stack(resource).get(""))
        try:
            report = kind.observe(app, live)
        except InvalidSpecError as error:
            return Result(Health(State.STALLED, error.reason, str(error)), failed=True, synced=True)
        poll = _poll_interval(resource) if live.polled else math.inf

        if resource.paused:
            result = Result(_paused(report.health, plan), requeue_after=poll)
        elif plan.has_work:
            result = self._converge(desired, plan, backoff, runner)
            result = replace(result, synced=result.failed)
        elif plan.terminating:
            result = Result(Health(State.RECONCILING, "Waiting", plan.summary()))
        else:
            backoff.succeeded()
            result = Result(report.health, synced=True, requeue_after=poll)
        if sync and not resource.paused:
            result = _with_sync(result, sync)
        result = replace(result, requeue_after=min(result.requeue_after, desired.requeue_after))
        return replace(result, own_status=report.status, warnings=(*app.warnings, *report.warnings))

    def _sync_of(self, resource: CustomResource) -> Sync | None:
        ref, source = resource.ref, resource.kind.source
        if source and (ref not in self._syncs or self._syncs[ref].uid != resource.uid):
            wake = partial(self._wake, ref, Priority.CHANGE)
            self._syncs[ref] = Sync(self._client, self._cache, source, resource.uid, wake)
        return self._syncs.get(ref)

    def _is_obsolete(self, resource: CustomResource, app: App[Any], live: LiveView) -> bool:
        """By the cache first, and before anything is deleted, by the server."""
        source, readers = resource.kind.source, (live.lookup, lambda api, name: self._client.get(Ref(api, "", name)))
        return source is not None and all(source.is_obsolete(app, read) for read in readers)

    def _converge(self, desired: DesiredState, plan: Plan, backoff: Backoff, runner: Runner | None) -> Result:
        resource, underway = desired.resource, Health(State.RECONCILING, "Converging", plan.summary())
        attempt = digest([resource.uid, resource.generation, desired.last_applied, plan.summary(), plan.evidence])
        if failure := backoff.standing_failure(attempt):
            return _failed(failure, backoff)
        if plan.cause is Cause.DRIFT and (pause := backoff.repair_pause):
            message = f"something keeps undoing repairs, so they are slowed down: {plan.summary()}"
            return Result(Health(State.RECONCILING, "Contested", message), failed=True, requeue_after=pause)
        if runner is None:
            # A retry keeps showing its last failure.
            ready = condition(resource.document, "Ready")
            news = resource.edited or ready.get("status") == "True" or ready.get("reason") == "Paused"
            return Result(underway if news else None, needs_engine=True)

        try:
            done = converge(runner, desired)
            runner.prune(plan.to_prune)
        except (ReconcileError, ApiError) as error:
            return _note_failure(attempt, error, backoff)
        backoff.succeeded()
        if done and done.cause is Cause.DRIFT:
            backoff.repaired()
            DRIFT_REPAIRS.labels(resource.kind.api.kind).inc()
        if done:
            events.record(
                self._client, resource, "Repaired" if done.cause is Cause.DRIFT else "Applied", done.summary()
            )
        # The watches report the run's writes, which wakes the pass that judges readiness. The timer is for
        # a child of a kind that was installed too recently to be watched.
        return Result(requeue_after=5)

    def _finalize(self, resource: CustomResource, backoff: Backoff, runner: Runner | None) -> Result:
        if resource.finalizers == resource.others_finalizers or "orphan" in resource.finalizers:
            return Result()  # In an orphaning delete, garbage collection must first release the children.
        if failure := backoff.standing_failure(Cause.DELETE):
            return _failed(failure, backoff)
        if runner is None:
            deleting = Health(State.RECONCILING, "Deleting", "removing the children")
            return Result(deleting if resource.edited else None, needs_engine=True)
        try:
            orphaning = self._cache.orphaning.get(resource.ref) == resource.uid or self._markers.show_orphaning(
                resource
            )
            # One stack of records per pass, dependants first, so that others get their turn.
            if not orphaning and (stack := max(self._cache.last_applied_by_stack(resource), default="")):
                destroy_records(runner, resource, stack)
                return Result(needs_engine=True, priority=Priority.RESYNC)
            left = destroy(runner, resource, orphaning=orphaning)
            if not left:
                runner.discard(resource)
        except (ReconcileError, ApiError) as error:
            return _note_failure(Cause.DELETE, error, backoff)
        if left:
            waiting = Health(State.RECONCILING, "Deleting", f"waiting for {', '.join(map(str, left))} to go")
            return Result(waiting, requeue_after=30)
        self._client.patch_metadata(resource.kind.api, resource.document, finalizers=resource.others_finalizers)
        # Last, because a repeated attempt must come to the same decision.
        self._markers.remove(resource)
        return Result()


def _has_spec(resource: CustomResource) -> bool:
    """The original CRDs admit an object without a spec. Ours then refuses any write to it but its status."""
    return "spec" in resource.document


def _paused(health: Health, plan: Plan) -> Health:
    message = "nothing is changed until it is resumed"
    if plan.has_work or plan.terminating:
        return Health(State.IDLE, "Paused", f"{message}; {plan.summary()}")
    if health.state is not State.READY:
        return Health(State.IDLE, "Paused", f"{message}; {health.message}")
    return Health(State.READY, "Paused", message)


def _with_sync(result: Result, sync: Sync) -> Result:
    synced = result.synced and (result.failed or sync.has_result)
    result = replace(result, synced=synced, requeue_after=min(result.requeue_after, sync.seconds_left))
    if sync.needs_engine and not result.needs_engine:
        # Behind all other work, so that a large sync starves no one.
        result = replace(result, needs_engine=True, priority=Priority.RESYNC)
    return replace(result, failed=result.failed or sync.progress.failure is not None)


def _note_failure(attempt: str, error: ReconcileError | ApiError, backoff: Backoff) -> Result:
    failure = error if isinstance(error, ReconcileError) else ReconcileError("ApiError", str(error))
    backoff.failed(attempt, failure)
    return _failed(failure, backoff)


def _failed(failure: ReconcileError, backoff: Backoff) -> Result:
    return Result(failure.health, failed=True, requeue_after=backoff.seconds_left)


def _poll_interval(resource: CustomResource) -> float:
    """Often while a rollout is young, then ever more rarely."""
    since = condition(resource.document, "Ready").get("lastTransitionTime")
    age = (datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds() if since else 0
    return min(max(age / 4, 1), 30)
