"""Starts the operators that are compared, each for the namespace of its name, and warms them up."""

import os
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.speed.apps import Apps
from benchmarks.speed.timing import timed
from benchmarks.speed.usage import tree
from tests.support.cluster import Cluster
from tests.support.daemon import Daemon
from tests.support.samples import CHECKOUT
from tests.support.waiting import until
from upkeep.kube.types import Json
from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.programs import kubernetes_provider, plugin_folder, pulumi_cli

WORKERS = 2


class Operator(NamedTuple):
    apps: Apps
    process: psutil.Process


@contextmanager
def new_sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder, "sandbox")) as sandbox:
        Cluster(sandbox.kubeconfig).install_crds()
        yield sandbox


@contextmanager
def apps_in(sandbox: Sandbox, namespace: str) -> Iterator[Apps]:
    apps = Apps(Cluster(sandbox.kubeconfig).in_new_namespace(namespace))
    try:
        yield apps
    finally:
        apps.stop.set()


def start_daemon(sandbox: Sandbox, *flags: str, python: Path = Path(sys.executable)) -> Daemon:
    return Daemon(sandbox, f"--workers={WORKERS}", "--log-level=info", *flags, python=python)


def warm_up(apps: Apps) -> None:
    for _ in range(2):
        apps.create(*(f"warm-{uuid.uuid4().hex[:8]}" for _ in range(WORKERS)))


def await_idle_workers_gone(daemon: Daemon) -> None:
    until(lambda: time.sleep(0.5) or not daemon.descendants())


def scrape_seconds(daemon: Daemon) -> float:
    return timed(lambda: daemon.fetch("/metrics"))


def await_empty_queue(daemon: Daemon) -> float:
    """Waits until every object has been reconciled, and returns the seconds of the slowest scrape meanwhile."""
    scrapes = []

    def is_empty() -> bool:
        time.sleep(1)
        scrapes.append(scrape_seconds(daemon))
        return bool(daemon.metric("workqueue_adds_total") and not daemon.metric("workqueue_depth"))

    until(is_empty, 300)
    return max(scrapes)


@contextmanager
def upkeep(sandbox: Sandbox, name: str = "upkeep", python: Path = Path(sys.executable)) -> Iterator[Operator]:
    flags = f"--namespace={name}", f"--state-namespace={name}-state", "--idle-seconds=600"
    with apps_in(sandbox, name) as apps, start_daemon(sandbox, *flags, python=python) as daemon:
        warm_up(apps)
        yield Operator(apps, daemon.process)


@contextmanager
def textbook(sandbox: Sandbox) -> Iterator[Operator]:
    home, state = sandbox.folder / "pulumi-home", sandbox.folder / "textbook-state"
    state.mkdir()
    plugin_folder(home).mkdir(parents=True)
    (plugin_folder(home) / "pulumi-resource-kubernetes").symlink_to(kubernetes_provider())
    environment = {
        "PATH": f"{pulumi_cli().parent}{os.pathsep}{os.environ['PATH']}",
        "PULUMI_BACKEND_URL": state.as_uri(),
        "PULUMI_CONFIG_PASSPHRASE": "textbook",
        "PULUMI_HOME": str(home),
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "TMPDIR": str(state),
    }
    yield from _peer(sandbox, "textbook", ["benchmarks.speed.textbook", "textbook", str(WORKERS)], environment)


@contextmanager
def kopf(sandbox: Sandbox) -> Iterator[Operator]:
    arguments = ["kopf", "run", "--standalone", "--quiet", "--namespace=kopf", "--module=benchmarks.speed.direct"]
    yield from _peer(sandbox, "kopf", arguments, {})


def _peer(sandbox: Sandbox, name: str, arguments: list[str], env: Json) -> Iterator[Operator]:
    with apps_in(sandbox, name) as apps:
        command = [sys.executable, "-m", *arguments]
        operator = psutil.Process(sandbox.spawn(name, command, env | {"PYTHONPATH": str(CHECKOUT)}))
        warm_up(apps)
        yield Operator(apps, operator)
    for process in tree(operator):
        with suppress(psutil.NoSuchProcess):
            process.kill()
