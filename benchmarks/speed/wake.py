"""From a connection to a sleeping app until the request for its pod, in turns with a create."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks.speed import operators
from benchmarks.speed.apps import Apps, Sightings
from benchmarks.speed.report import Result, Target
from benchmarks.speed.timing import PAUSE_SECONDS, Measure, in_turns
from tests.support.apps import SPECS
from tests.support.waiting import until
from tests.support.waker import phase, put_to_sleep, waker
from upkeep.components.registry import KINDS
from upkeep.kube.documents import replaced
from upkeep.kube.types import CONFIG_MAP, DEPLOYMENT, POD, STATEFUL_SET, Json

_ROUNDS = 11
_PORT = 18022
# Each kind's workload, and the change that gives it a port which needs no privilege.
_SLEEPERS = {
    "AppService": (DEPLOYMENT, "ports", [{"port": _PORT}]),
    "DevcontainerApp": (STATEFUL_SET, "statefulset.containerPort", _PORT),
    "ServerManager": (POD, "server.ports", [{"port": _PORT}]),
}


def measure(size: int) -> Json:
    with operators.new_sandbox() as sandbox, operators.upkeep(sandbox) as (apps, _), ExitStack() as wakers:
        measures: dict[str, Measure] = {"create": lambda number: apps.create(f"one-{number}")}
        for number, (kind, (workload, path, ports)) in enumerate(_SLEEPERS.items(), 1):
            api, name, address = KINDS[kind].api, kind.lower(), f"127.61.1.{number}"
            apps.cluster.create(api, name, spec=replaced(SPECS[kind], path, ports) | {"sleep": {"after": "1h"}})
            apps.cluster.ready(api, name)
            (folder := sandbox.folder / name).mkdir()
            wakers.enter_context(waker(apps.cluster, name, folder, address, "127.61.1.0"))
            seen = Sightings(apps.cluster, workload, _version, apps.stop)
            measures[kind] = partial(_wake, apps, kind, address, seen)
        return in_turns(measures, _ROUNDS)


def results(figures: Json) -> Iterator[Result]:
    for kind in _SLEEPERS:
        ratio = figures[kind]["median"] / figures["create"]["median"]
        yield Target(f"From a connection to the request for a pod: {kind}", ratio, " creates", 1.5)


def _wake(apps: Apps, kind: str, address: str, workloads: Sightings, _: int) -> float:
    cluster, api, name = apps.cluster, KINDS[kind].api, kind.lower()
    put_to_sleep(cluster, api, name)
    time.sleep(PAUSE_SECONDS)
    asleep, start = workloads.latest[name], time.perf_counter()
    with socket.create_connection((address, _PORT)) as client:
        client.sendall(b"SSH-2.0-\r\n")
        seconds = workloads.wait(name, lambda version: version != asleep) - start
    until(
        lambda: (
            phase(cluster, name) == "Awake" and cluster.get(CONFIG_MAP, f"{name}-waker")["data"]["request"] == "busy"
        )
    )
    cluster.ready(api, name)
    return seconds


def _version(workload: Json) -> object:
    """Changes when a workload is scaled, and when a Pod is made anew."""
    metadata = workload["metadata"]
    return metadata["uid"], metadata.get("generation")
