"""The daemon's metrics."""

from collections.abc import Iterable

from prometheus_client import Counter, disable_created_metrics

from upkeep.reconciler.planning import Cause

disable_created_metrics()  # type: ignore[no-untyped-call]

ENGINE_RUNS = Counter("upkeep_engine_runs", "Pulumi runs started.", ["kind", "reason"])


def start_at_zero(kinds: Iterable[str]) -> None:
    """A series that appears with its first count hides that count from `rate`."""
    for kind in kinds:
        for cause in Cause:
            ENGINE_RUNS.labels(kind, cause)
