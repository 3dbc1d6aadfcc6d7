"""Turns the figures into tables and a chart."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from upkeep.kube.types import Json

_OPERATORS = {"upkeep": "upkeep", "textbook": "Textbook loop", "kopf": "kopf, no engine"}


class Target(NamedTuple):
    measure: str
    value: float
    unit: str
    bound: float
    at_least: bool = False

    def __str__(self) -> str:
        met = self.value >= self.bound if self.at_least else self.value <= self.bound
        target = f"{'≥' if self.at_least else '≤'} {self.bound:g}"
        return f"| {self.measure} | {self.value:.3g}{self.unit} | {target} | {'Met' if met else '**Missed**'} |"


def tables(figures: Json) -> str:
    count, commands = figures["upkeep"]["burst"]["objects"], figures["commands"]
    lines = [
        f"| | Create: median, p95 | Edit: median, p95 | {count} at once | CPU for those | Peak memory |",
        "| --- " * 6 + "|",
        *(_operator_row(title, figures[key]) for key, title in _OPERATORS.items()),
        f"| `pulumi version` | {_spread(commands['pulumi version'])} | | | | |",
        "",
        "| Measure | Result | Target | |",
        "| --- " * 4 + "|",
        *map(str, targets(figures["upkeep"], figures["textbook"], commands)),
    ]
    return "\n".join(lines) + "\n"


def targets(ours: Json, theirs: Json, commands: Json) -> list[Target]:
    create, edit, burst, many, idle = (ours[key] for key in ("create", "edit", "burst", "many", "idle"))
    restart, behind, n = ours["restart"], ours["edit behind resync"], f"{many['objects']:,}"
    cold = ours["edit after retiring"]["median"] / theirs["edit"]["median"]
    per_object = many["seconds"] / many["objects"] / (burst["seconds"] / burst["objects"])
    unowned = 100 * (ours["restart among unowned objects"]["mib"] / restart["mib"] - 1)
    start = commands["upkeep --help"]["median"] / commands["python"]["median"]
    faster = " times faster"
    return [
        Target("One create, against the textbook", theirs["create"]["median"] / create["median"], faster, 6, True),
        Target("One edit, against the textbook", theirs["edit"]["median"] / edit["median"], faster, 6, True),
        Target(f"{burst['objects']} at once", theirs["burst"]["seconds"] / burst["seconds"], faster, 6, True),
        Target("An edit after the workers retired", cold, " textbook edits", 1.5),
        Target("A deleted child restored", ours["restore"]["median"] / create["median"], " creates", 1.5),
        Target(f"Time per object, {n} against {burst['objects']}", per_object, " times", 1.2),
        Target(f"An edit while {behind['waiting']:,} wait to run", behind["median"] / edit["median"], " edits", 3),
        Target("Runs after the last of 50 quick edits", ours["runs after quick edits"], "", 3),
        Target(f"Idle with {n}: runs and writes", idle["runs"] + idle["writes"], "", 0),
        Target(f"Idle with {n}: CPU", 100 * idle["core"], "% of a core", 1),
        Target(f"Idle with {n}: memory", idle["mib"], " MiB", 200),
        Target(f"Restart with {n}: runs and writes", restart["runs"] + restart["writes"], "", 0),
        Target(f"Busy with {n}: peak memory", many["peak_mib"], " MiB", 800),
        Target(f"{10 * many['objects']:,} each of others' pods, Services and Secrets", unowned, "% more memory", 10),
        Target("`upkeep --help`", start, " Python starts", 5),
    ]


def chart(figures: Json, path: Path) -> None:
    panels = {
        "One create (s)": ("create", "median"),
        f"{figures['upkeep']['burst']['objects']} at once (s)": ("burst", "seconds"),
        "Peak memory (MiB)": ("burst", "peak_mib"),
    }
    figure = Figure(figsize=(9, 1.8), layout="constrained")
    for axes, (title, (group, key)) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        values = [figures[operator][group][key] for operator in _OPERATORS]
        bars = axes.barh(list(_OPERATORS.values()), values, color=["#1f6feb", "#8c959f", "#8c959f"])
        axes.bar_label(bars, fmt="%.3g", padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.2 * max(values)), ylim=(2.6, -0.6))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _operator_row(title: str, own: Json) -> str:
    burst = own["burst"]
    cost = f"{burst['seconds']:.1f} s | {burst['cpu_seconds']:.1f} s | {burst['peak_mib']:.0f} MiB"
    return f"| {title} | {_spread(own['create'])} | {_spread(own['edit'])} | {cost} |"


def _spread(times: Json) -> str:
    return f"{times['median']:.2f} s, {times['p95']:.2f} s"
