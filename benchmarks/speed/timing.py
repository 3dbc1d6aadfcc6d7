"""Repeats measures, and sums up their times."""

import statistics
import time
from collections.abc import Callable, Mapping

from upkeep.kube.types import Json

Measure = Callable[[int], float]
"""Takes the number of the round, and returns seconds."""

PAUSE_SECONDS = 0.5


def in_turns(measures: Mapping[str, Measure], rounds: int) -> Json:
    """Returns each measure's median and p95. They take turns, so that a busy moment slows all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in measures}
    for number in range(rounds):
        for name, measure in measures.items():
            # What an operator does after its work must not count against the next.
            time.sleep(PAUSE_SECONDS)
            times[name].append(measure(number))
    return {
        name: {"median": statistics.median(own), "p95": statistics.quantiles(own, n=20, method="inclusive")[-1]}
        for name, own in times.items()
    }


def repeated(measure: Measure, rounds: int) -> float:
    """Returns the measure's median."""
    return float(in_turns({"": measure}, rounds)[""]["median"])


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
