"""Follows one object's outside input: fetch when due, then one stack of records per pass."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from typing import Any

from upkeep.components.core.app import App
from upkeep.components.core.child import OWNER_UID
from upkeep.components.core.source import Phase, Progress, Schedule, Source, SourceError
from upkeep.kube.client import Client
from upkeep.kube.errors import ApiError
from upkeep.reconciler.cache.informers import Cache
from upkeep.reconciler.cache.view import LiveView
from upkeep.reconciler.decisions.backoff import backoff_seconds
from upkeep.reconciler.decisions.custom_resource import CustomResource
from upkeep.reconciler.decisions.errors import ReconcileError
from upkeep.reconciler.decisions.ownership import may_write
from upkeep.reconciler.decisions.status import timestamp
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.sources.adopting import find_leftovers, settle_leftovers
from upkeep.reconciler.sources.partitioning import Batch, converge_batch, survey
from upkeep.reconciler.telemetry import events

log = logging.getLogger(__name__)

# Fetches have threads of their own, so that a stalled server holds up no pass and no worker.
_FETCH_SLOTS = threading.Semaphore(8)
_LONGEST_BACKOFF = 300
# A run that proves to have nothing to do gives the watches nothing to tell.
_SILENCE_SECONDS = 10
_LONGEST_RETRY_AFTER = 3600


class Sync:
    """Only the object's own passes use it, and they never overlap."""

    def __init__(self, client: Client, cache: Cache, source: Source, uid: str, wake: Callable[[], None]) -> None:
        self.uid, self.progress = uid, Progress()
        self._client, self._cache, self._source, self._wake = client, cache, source, wake
        self._due = math.inf
        self._failures = 0
        self._request: str | None = None
        self._fetch: Future[Any] | None = None
        self._fetched: Any = None
        self._batches: list[Batch] = []
        self._surveyed: int | None = None
        self._survey_anyway_at = math.inf
        self._in_step = False
        self._inputs = ""
        self._may_have_leftovers = True

    @property
    def needs_engine(self) -> bool:
        return bool(self._batches)

    @property
    def has_result(self) -> bool:
        """Whether the progress says how a sync of the latest inputs ended. While idle, the stored status does."""
        ended = self.progress.phase is Phase.SYNCED or self.progress.failure is not None
        return self.progress.phase is Phase.IDLE or (ended and self.progress.inputs == self._inputs)

    @property
    def seconds_left(self) -> float:
        due = math.inf if self.progress.phase is Phase.SYNCING else self._due
        return max(0.0, min(due, self._survey_anyway_at) - time.time())

    def step(self, resource: CustomResource, app: App[Any], live: LiveView, runner: Runner | None) -> None:
        schedule = self._source.schedule(app, live)
        self._inputs = schedule.inputs
        self._note_what_is_due(resource, schedule)
        if time.time() >= self._survey_anyway_at:
            self._surveyed, self._survey_anyway_at = None, math.inf
        if self._fetch is None and time.time() >= self._due:
            self._start(self._source.fetcher(app, live, self._fetched), schedule)
        try:
            if self._fetch and self._fetch.done():
                fetch, self._fetch = self._fetch, None
                self._fetched, self._surveyed = fetch.result(), None
            # A sync that was asked for meanwhile must not be taken for done by this one's end.
            if self._fetch is None and time.time() >= self._due:
                self._wake()
            elif self._fetch is None and self.progress.phase in (Phase.SYNCING, Phase.SYNCED):
                self._apply(resource, app, runner, schedule)
        except SourceError as error:
            self._fail(error)
        except ReconcileError as error:
            self._fail(SourceError(error.health.reason, str(error)))
        except ApiError as error:
            self._fail(SourceError("ApiError", str(error)))

    def _note_what_is_due(self, resource: CustomResource, schedule: Schedule) -> None:
        version = resource.document["metadata"]["resourceVersion"]
        # A lagging cache may show one request to two passes.
        requested = schedule.requested and version != self._request
        self._request = version if schedule.requested else self._request
        if self.progress.phase is Phase.IDLE:
            # After a restart the input is not at hand, so a change to the records takes a sync to judge.
            versions = self._cache.record_versions(resource.ref)
            self._surveyed = self._surveyed or versions
            last = schedule.last_success if versions == self._surveyed else None
            self._due = datetime.fromisoformat(last).timestamp() + schedule.period if last else 0
        elif requested or schedule.inputs != self.progress.inputs:
            self._due, self._failures = 0, 0

    def _start(self, fetch: Callable[[], Any], schedule: Schedule) -> None:
        def run(future: Future[Any]) -> None:
            with _FETCH_SLOTS:
                try:
                    future.set_result(fetch())
                except SourceError as error:
                    future.set_exception(error)
                except Exception as error:
                    log.exception("a fetch failed unexpectedly")
                    future.set_exception(SourceError("FetchFailed", f"{type(error).__name__}: {error}"))
            self._wake()

        self._fetch, self._batches, self._due = Future(), [], math.inf
        # A retry keeps showing its last failure.
        failure = self.progress.failure if self._failures else None
        self.progress = Progress(Phase.SYNCING, timestamp(), schedule.inputs, self.progress.summary, failure=failure)
        threading.Thread(target=run, args=(self._fetch,), daemon=True).start()

    def _apply(self, resource: CustomResource, app: App[Any], runner: Runner | None, schedule: Schedule) -> None:
        if self._batches and runner:
            if refused := converge_batch(runner, self._source, self._batches.pop(0)):
                self.progress = replace(self.progress, refused={**self.progress.refused, **refused})
                self._surveyed = None
            self._survey_anyway_at = time.time() + _SILENCE_SECONDS
        # Between a run and the survey that judges it, the watches must have told us something new.
        elif not self._batches and (versions := self._cache.record_versions(resource.ref)) != self._surveyed:
            self._surveyed, self._survey_anyway_at = versions, math.inf
            self._survey(resource, app)
        if self._batches:
            self.progress = replace(self.progress, pending=sum(batch.size for batch in self._batches), failure=None)
        elif self._in_step and self.progress.phase is Phase.SYNCING:
            self.progress = replace(self.progress, phase=Phase.SYNCED, since=timestamp(), pending=0, failure=None)
            self._due, self._failures = time.time() + schedule.period, 0
            events.record(self._client, resource, "Synced", self._source.announcement(app))
        elif self._in_step:
            self.progress = replace(self.progress, pending=0)
        elif runner:
            self._wake()

    def _survey(self, resource: CustomResource, app: App[Any]) -> None:
        live = {
            ref: record
            for ref, record in self._cache.records(resource.ref).items()
            if record["metadata"]["labels"][OWNER_UID] == resource.uid and may_write(resource, record)
        }
        leftovers = find_leftovers(self._client, self._source, resource) if self._may_have_leftovers else {}
        self._may_have_leftovers = bool(leftovers)
        records = self._source.records(app, self._fetched, leftovers | live, self._client.select)
        refused = self.progress.refused
        children = [child for child in records.children if child.ref not in refused]
        records = replace(records, children=children, kept=records.kept | refused.keys())
        self._batches = survey(resource, app, self._source, records, live, self._cache.last_applied_by_stack(resource))
        self._in_step = not self._batches
        if self._in_step:
            settle_leftovers(self._client, self._source, leftovers, records)
        self.progress = replace(self.progress, summary=records.summary)

    def _fail(self, error: SourceError) -> None:
        self._failures += 1
        wait = max(
            min(backoff_seconds(self._failures), _LONGEST_BACKOFF), min(error.retry_after or 0, _LONGEST_RETRY_AFTER)
        )
        self._batches, self._due = [], min(self._due, time.time() + wait)
        failure = error.with_traceback(None)
        self.progress = replace(self.progress, phase=Phase.FAILED, since=timestamp(), pending=0, failure=failure)
