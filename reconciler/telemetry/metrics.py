"""The daemon's counters and histograms. Where controller-runtime has the same one, it has that one's name."""

import math
from collections.abc import Iterable
from enum import StrEnum

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from upkeep.kube.types import Ref
from upkeep.reconciler.decisions.planning import Cause
from upkeep.reconciler.decisions.result import Result

disable_created_metrics()  # type: ignore[no-untyped-call]

QUEUE_LABELS = ("name", "controller")
_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)

ENGINE_RUNS = Counter("upkeep_engine_runs", "Pulumi runs started.", ["kind", "reason"])
ENGINE_SECONDS = Histogram("upkeep_engine_run_seconds", "The length of Pulumi runs.", ["kind"], buckets=_SECONDS[3:])
DRIFT_REPAIRS = Counter("upkeep_drift_repairs", "Runs that restored changed or missing children.", ["kind"])

_RECONCILES = Counter("controller_runtime_reconcile", "Reconciles of objects.", ["controller", "result"])
_ERRORS = Counter("controller_runtime_reconcile_errors", "Reconciles that failed.", ["controller"])
_RECONCILE_SECONDS = Histogram(
    "controller_runtime_reconcile_time_seconds", "The length of reconciles.", ["controller"], buckets=_SECONDS
)
_THREADS = Gauge("controller_runtime_max_concurrent_reconciles", "Threads, which all kinds share.", ["controller"])
_ADDS = Counter("workqueue_adds", "Objects queued.", QUEUE_LABELS)
_RETRIES = Counter("workqueue_retries", "Reconciles scheduled for later.", QUEUE_LABELS)
_WAITS = Histogram("workqueue_queue_duration_seconds", "The wait for a reconcile.", QUEUE_LABELS, buckets=_SECONDS)
_WORK = Histogram("workqueue_work_duration_seconds", "The length of reconciles.", QUEUE_LABELS, buckets=_SECONDS)
_REQUESTS = Counter("rest_client_requests", "The daemon's own API requests.", ["code", "method", "host"])


class Label(StrEnum):
    SUCCESS = "success"
    ERROR = "error"
    REQUEUE = "requeue"
    REQUEUE_AFTER = "requeue_after"

    @classmethod
    def of(cls, result: Result) -> "Label":
        if result.failed:
            return cls.ERROR
        if result.needs_apply or result.lost_race:
            return cls.REQUEUE
        return cls.REQUEUE_AFTER if result.requeue_after < math.inf else cls.SUCCESS


class QueueObserver:
    def added(self, key: Ref) -> None:
        _ADDS.labels(*_queue_of(key)).inc()

    def postponed(self, key: Ref) -> None:
        _RETRIES.labels(*_queue_of(key)).inc()

    def taken(self, key: Ref, waited: float) -> None:
        _WAITS.labels(*_queue_of(key)).observe(waited)


def count_reconcile(ref: Ref, label: Label, seconds: float) -> None:
    controller = ref.api.kind.lower()
    _RECONCILES.labels(controller, label).inc()
    _ERRORS.labels(controller).inc(label is Label.ERROR)
    _RECONCILE_SECONDS.labels(controller).observe(seconds)
    _WORK.labels(*_queue_of(ref)).observe(seconds)


def count_request(server: str, method: str, code: int) -> None:
    _REQUESTS.labels(code or "<error>", method, server.rpartition("://")[2].rpartition("@")[2]).inc()


def start_at_zero(kinds: Iterable[str], threads: int) -> None:
    """Creates every series at zero, since `rate` misses the first count of a new series."""
    for kind in kinds:
        controller = kind.lower()
        for cause in Cause:
            ENGINE_RUNS.labels(kind, cause)
        for label in Label:
            _RECONCILES.labels(controller, label)
        for metric in (ENGINE_SECONDS, DRIFT_REPAIRS):
            metric.labels(kind)
        for metric in (_ERRORS, _RECONCILE_SECONDS):
            metric.labels(controller)
        for metric in (_ADDS, _RETRIES, _WAITS, _WORK):
            metric.labels(controller, controller)
        _THREADS.labels(controller).set(threads)


def _queue_of(ref: Ref) -> tuple[str, str]:
    return (ref.api.kind.lower(),) * 2
