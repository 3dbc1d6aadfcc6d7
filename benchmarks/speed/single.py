"""One change at a time: upkeep, its first release, the textbook loop and kopf take turns."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import pytest

from benchmarks.speed import operators
from benchmarks.speed.apps import Apps
from benchmarks.speed.report import Result, Skipped, Target
from benchmarks.speed.timing import in_turns, repeated
from tests.release.installed import RELEASES, install_release
from tests.support.cluster import container
from upkeep.kube.types import DEPLOYMENT, Json
from upkeep.sandbox.cluster import Sandbox

_ROUNDS = 15
_RELEASE = "0.1.0"


def measure(size: int) -> Json:
    with operators.new_sandbox() as sandbox:
        return _side_by_side(sandbox) | _upkeep_alone(sandbox)


def results(figures: Json) -> Iterator[Result]:
    create, edit = ({name: own["median"] for name, own in figures[key].items()} for key in ("create", "edit"))
    faster, against_release = " times faster", f"One create, against release {RELEASES[_RELEASE][:7]}"
    yield Target("One create, against the textbook loop", create["textbook"] / create["upkeep"], faster, 9, True)
    yield Target("One edit, against the textbook loop", edit["textbook"] / edit["upkeep"], faster, 9, True)
    if "release" in create:
        yield Target(against_release, create["release"] / create["upkeep"], faster, 1.25, True)
    else:
        yield Skipped(against_release, figures["no release"])
    yield Target("An edit that follows another at once", figures["next edit"] / edit["upkeep"], " edits")
    yield Target("An edit after the workers stopped", figures["cold edit"] / edit["textbook"], " textbook edits", 1.5)
    yield Target("A deleted child restored", figures["restore"] / create["upkeep"], " creates", 1.5)
    yield Target("Runs after the last of 50 quick edits", figures["runs after quick edits"], "", 3)


def _side_by_side(sandbox: Sandbox) -> Json:
    figures: Json = {}
    starts = {"upkeep": operators.upkeep(sandbox), "textbook": operators.textbook(sandbox)}
    starts["kopf"] = operators.kopf(sandbox)
    try:
        python = install_release(sandbox.folder, RELEASES[_RELEASE]).environment / "bin" / "python"
        starts["release"] = operators.upkeep(sandbox, "release", python)
    except pytest.skip.Exception as skipped:
        figures["no release"] = skipped.msg

    def on_one(change: Callable[[Apps, str], float], apps: Apps, number: int) -> float:
        return change(apps, f"one-{number}")

    with ExitStack() as running:
        apps = {name: running.enter_context(start).apps for name, start in starts.items()}
        for key, change in {"create": Apps.create, "edit": Apps.edit}.items():
            figures[key] = in_turns({name: partial(on_one, change, own) for name, own in apps.items()}, _ROUNDS)
        ours = apps["upkeep"]
        figures["restore"] = repeated(lambda number: ours.restore(f"one-{number}"), _ROUNDS)
        # With no pause, the CLI of a later edit may still be starting.
        figures["next edit"] = repeated(lambda _: sum(ours.edit("one-0") for _ in range(5)) / 5, 3)
    return figures


def _upkeep_alone(sandbox: Sandbox) -> Json:
    def cold_edit(_: int) -> float:
        operators.await_idle_workers_gone(daemon)
        return apps.edit("one")

    flags = "--namespace=alone", "--idle-seconds=2"
    with operators.apps_in(sandbox, "alone") as apps, operators.start_daemon(sandbox, *flags) as daemon:
        apps.create("one")
        last = [apps.send_edit("one") for _ in range(50)][-1]
        before = daemon.engine_runs
        apps.await_ready(last)
        operators.await_empty_queue(daemon)
        assert container(apps.cluster.get(DEPLOYMENT, "one"))["image"] == last["spec"]["image"]
        return {"runs after quick edits": int(daemon.engine_runs - before), "cold edit": repeated(cold_edit, 3)}
