"""`make bench`: upkeep, the textbook loop and kopf, one after another on one sandbox. Run nothing else meanwhile."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks.speed import report, scenarios
from tests.support.cluster import Cluster
from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.programs import KUBERNETES_VERSION, pulumi_cli


def main(
    burst: Annotated[int, typer.Option(min=2, help="Objects at once. The larger measures are multiples of it.")] = 100,
    output: Annotated[Path, typer.Option(help="The folder for the table, the JSON and the chart.")] = Path(
        "build/bench"
    ),
) -> None:
    cli = subprocess.run([pulumi_cli(), "version"], capture_output=True, text=True, check=True).stdout.strip()
    versions = {name: version(name) for name in ("pulumi", "pulumi-kubernetes", "kopf")}
    figures = {
        "machine": {"cores": os.cpu_count(), "gib": psutil.virtual_memory().total >> 30, "load": os.getloadavg()[0]},
        "versions": versions | {"cli": cli, "kubernetes": KUBERNETES_VERSION, "python": platform.python_version()},
        "commands": scenarios.commands(),
    }
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder, "sandbox")) as sandbox:
        Cluster(sandbox.kubeconfig).install_crds()
        for scenario in (scenarios.kopf, scenarios.textbook, scenarios.upkeep):
            print(f"measuring {scenario.__name__}", file=sys.stderr)
            figures[scenario.__name__] = scenario(sandbox, burst)
            (output / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")
    (output / "tables.md").write_text(tables := report.tables(figures))
    report.chart(figures, output / "chart.png")
    print(tables)


typer.run(main)
