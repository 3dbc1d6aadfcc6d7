"""How long the commands take to start."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.report import Result, Target
from benchmarks.speed.timing import in_turns, timed
from upkeep.kube.types import Json
from upkeep.sandbox.programs import pulumi_cli


def measure(size: int) -> Json:
    commands: dict[str, list[str | Path]] = {
        "pulumi": [pulumi_cli(), "version"],
        "python": [sys.executable, "-c", ""],
        "upkeep": [Path(sys.executable).with_name("upkeep"), "--help"],
    }
    return in_turns({name: partial(_run, command) for name, command in commands.items()}, 10)


def results(figures: Json) -> Iterator[Result]:
    yield Target("`upkeep --help`", figures["upkeep"]["median"] / figures["python"]["median"], " Python starts", 5)
    yield Target("`pulumi version`", figures["pulumi"]["median"], " s")


def _run(command: list[str | Path], _: int) -> float:
    env = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "1"}
    return timed(lambda: subprocess.run(command, check=True, capture_output=True, env=env))
