"""Many creates at once: upkeep, the textbook loop and kopf, each alone on a new sandbox."""

from collections.abc import Iterator

import psutil

from benchmarks.speed import operators
from benchmarks.speed.report import Result, Target
from benchmarks.speed.usage import measured
from upkeep.kube.types import Json


def measure(size: int) -> Json:
    # The textbook loop's workers take objects one by one, so a fifth of them shows its time for each.
    sizes = {"kopf": size, "upkeep": size, "textbook": size // 10 * operators.WORKERS}
    figures = {}
    for name, count in sizes.items():
        with operators.new_sandbox() as sandbox, getattr(operators, name)(sandbox) as operator:
            figures[name] = at_once(operator, "burst", count)
    return figures


def at_once(operator: operators.Operator, prefix: str, count: int) -> Json:
    """Creates the objects, and returns the time and the CPU for each, and the peak memory."""
    before = _machine_cpu_seconds()
    with measured(operator.process) as usage:
        seconds = operator.apps.create(*(f"{prefix}-{number}" for number in range(count)))
    return {
        "objects": count,
        "seconds_each": seconds / count,
        "cpu_each": sum(usage.cpu_seconds.values()) / count,
        "cpu_each_by_program": {name: own / count for name, own in usage.cpu_seconds.items()},
        "machine_cpu_each": (_machine_cpu_seconds() - before) / count,
        "peak_mib": usage.peak_mib,
        "mib_at_peak": usage.mib_at_peak,
    }


def results(figures: Json) -> Iterator[Result]:
    each, title = (
        {name: own["seconds_each"] for name, own in figures.items()},
        f"{figures['upkeep']['objects']} at once",
    )
    yield Target(f"{title}, against kopf", each["upkeep"] / each["kopf"], " times slower", 4)
    yield Target(f"{title}, against the textbook loop", each["textbook"] / each["upkeep"], " times faster", 6, True)


def _machine_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return float(sum(times) - times.idle - getattr(times, "iowait", 0))
