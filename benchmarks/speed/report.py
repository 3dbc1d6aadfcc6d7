"""Turns the figures into tables and a chart."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from matplotlib.figure import Figure

from upkeep.kube.types import Json

_OPERATORS = {"upkeep": "upkeep", "release": "Its last release", "textbook": "Textbook loop", "kopf": "kopf, no engine"}


class Target(NamedTuple):
    measure: str
    value: float
    unit: str
    bound: float | None = None
    at_least: bool = False

    def __str__(self) -> str:
        result = f"{self.value:.3g}{self.unit}"
        if self.bound is None:
            return _row(self.measure, result, "", "")
        met = self.value >= self.bound if self.at_least else self.value <= self.bound
        target = f"{'≥' if self.at_least else '≤'} {self.bound:g}"
        return _row(self.measure, result, target, "Met" if met else "**Missed**")


class Skipped(NamedTuple):
    measure: str
    why: str

    def __str__(self) -> str:
        return _row(self.measure, f"Skipped: {self.why}", "", "")


Result = Target | Skipped


class Part(Protocol):
    """A module that measures one part of the benchmark."""

    def measure(self, size: int) -> Json: ...
    def results(self, figures: Json) -> Iterator[Result]: ...


def tables(figures: Json, results: list[Result]) -> str:
    found = []
    if single := figures.get("single"):
        rows = [
            _row(_OPERATORS[name], *(_spread(single[key][name]) for key in ("create", "edit")))
            for name in single["create"]
        ]
        found.append(_table(["", "Create: median, p95", "Edit: median, p95"], rows))
    if burst := figures.get("burst"):
        heads = ["", "At once", "Time for each", "CPU for each", "With the control plane's", "Peak memory"]
        found.append(_table(heads, [_burst_row(name, own) for name, own in burst.items()]))
    found.append(_table(["Measure", "Result", "Target", ""], list(map(str, results))))
    return "\n".join(found)


def chart(figures: Json, path: Path) -> None:
    names, burst = ("upkeep", "textbook", "kopf"), figures["burst"]
    panels = {
        "One create (s)": [figures["single"]["create"][name]["median"] for name in names],
        "Each of many at once (s)": [burst[name]["seconds_each"] for name in names],
        "Peak memory (MiB)": [burst[name]["peak_mib"] for name in names],
    }
    figure = Figure(figsize=(9, 1.8), layout="constrained")
    for axes, (title, values) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        bars = axes.barh([_OPERATORS[name] for name in names], values, color=["#1f6feb", "#8c959f", "#8c959f"])
        axes.bar_label(bars, fmt="%.3g", padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.2 * max(values)), ylim=(2.6, -0.6))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _burst_row(name: str, own: Json) -> str:
    times = (f"{own[key]:.3f} s" for key in ("seconds_each", "cpu_each", "machine_cpu_each"))
    return _row(_OPERATORS[name], str(own["objects"]), *times, f"{own['peak_mib']:.0f} MiB")


def _spread(times: Json) -> str:
    return f"{times['median']:.2f} s, {times['p95']:.2f} s"


def _table(heads: list[str], rows: list[str]) -> str:
    return "\n".join([_row(*heads), _row(*["---"] * len(heads)), *rows, ""])


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |".replace("  ", " ")
