"""The measurements. Each adds to a mapping of figures, in seconds and MiB."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.speed.apps import Apps
from benchmarks.speed.usage import api_writes, cpu_seconds, measured, memory_mib, tree
from tests.support.cluster import Cluster, container
from tests.support.daemon import Daemon
from tests.support.samples import APP, CHECKOUT, WEB
from tests.support.waiting import until
from upkeep.kube.types import DEPLOYMENT, NAMESPACE, POD, SECRET, SERVICE, Json
from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.programs import kubernetes_provider, plugin_folder, pulumi_cli

WORKERS = 2
_ROUNDS = 20
_THINK_SECONDS = 0.5
_IDLE_SECONDS = 60


def repeated(measure: Callable[[int], float], rounds: int = _ROUNDS) -> Json:
    """Returns the median and p95 of a measure. It pauses before each round, so that rounds do not overlap."""
    times = []
    for number in range(rounds):
        time.sleep(_THINK_SECONDS)
        times.append(measure(number))
    return {"median": statistics.median(times), "p95": statistics.quantiles(times, n=20, method="inclusive")[-1]}


def commands() -> Json:
    def timed(*argv: str | Path) -> Json:
        def once(_: int) -> float:
            start = time.perf_counter()
            subprocess.run(argv, check=True, capture_output=True, env=os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "1"})
            return time.perf_counter() - start

        return repeated(once, 10)

    upkeep = Path(sys.executable).with_name("upkeep")
    return {
        "pulumi version": timed(pulumi_cli(), "version"),
        "python": timed(sys.executable, "-c", ""),
        "upkeep --help": timed(upkeep, "--help"),
    }


def side_by_side(apps: Apps, operator: psutil.Process, burst: int) -> Json:
    for round_ in range(2):
        apps.create(*(f"warm-{round_}-{number}" for number in range(WORKERS)))
    figures = {
        "create": repeated(lambda number: apps.create(f"one-{number}")),
        "edit": repeated(lambda number: apps.edit(f"one-{number}")),
    }
    with measured(operator) as usage:
        seconds = apps.create(*(f"burst-{number}" for number in range(burst)))
    return figures | {"burst": {"objects": burst, "seconds": seconds, **vars(usage)}}


def textbook(sandbox: Sandbox, burst: int) -> Json:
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
    with _peer(sandbox, "textbook", ["benchmarks.speed.textbook", "textbook", str(WORKERS)], environment) as running:
        return side_by_side(*running, burst)


def kopf(sandbox: Sandbox, burst: int) -> Json:
    arguments = ["kopf", "run", "--standalone", "--quiet", "--namespace=kopf", "--module=benchmarks.speed.direct"]
    with _peer(sandbox, "kopf", arguments, {}) as running:
        return side_by_side(*running, burst)


def upkeep(sandbox: Sandbox, burst: int) -> Json:
    apps = Apps(Cluster(sandbox.kubeconfig).in_new_namespace("upkeep"))
    with _daemon(sandbox) as daemon:
        figures = side_by_side(apps, daemon.process, burst)
        figures["restore"] = repeated(lambda number: apps.restore(f"one-{number}"))
        figures["runs after quick edits"] = _quick_edits(apps, daemon)
        with measured(daemon.process) as usage:
            seconds = apps.create(*(f"many-{number}" for number in range(10 * burst)))
        figures["many"] = {"objects": 10 * burst, "seconds": seconds, "peak_mib": usage.peak_mib}
        # One app that refers to a Secret makes the daemon watch them all.
        apps.cluster.create(SECRET, "token", stringData={"token": "1"})
        spec = WEB | {"size": 0, "envFrom": [{"secretRef": {"name": "token"}}]}
        apps.await_ready(apps.cluster.create(APP, "reader", spec=spec))
        figures["idle"] = _idle(apps.cluster, daemon)
        figures["edit after retiring"] = repeated(lambda _: _retired(daemon) and apps.edit("one-0"), 3)
    figures["restart"] = _restart(sandbox, apps.cluster)
    _add_unowned(apps.cluster.in_new_namespace("unowned"), 100 * burst)
    figures["restart among unowned objects"] = _restart(sandbox, apps.cluster)
    figures["edit behind resync"] = _behind_resync(sandbox, apps)
    apps.stop.set()
    return figures


@contextmanager
def _peer(sandbox: Sandbox, name: str, arguments: list[str], env: Json) -> Iterator[tuple[Apps, psutil.Process]]:
    cluster = Cluster(sandbox.kubeconfig).in_new_namespace(name)
    apps = Apps(cluster)
    operator = psutil.Process(
        sandbox.spawn(name, [sys.executable, "-m", *arguments], env | {"PYTHONPATH": str(CHECKOUT)})
    )
    yield apps, operator
    apps.stop.set()
    for process in tree(operator):
        process.kill()
    cluster.delete(NAMESPACE, name)
    until(lambda: cluster.get(NAMESPACE, name) is None, 300)


def _daemon(sandbox: Sandbox) -> Daemon:
    return Daemon(sandbox, f"--workers={WORKERS}", "--log-level=info", "--idle-seconds=10")


def _retired(daemon: Daemon) -> bool:
    return bool(until(lambda: time.sleep(1) or not daemon.descendants()))


def _drained(daemon: Daemon) -> None:
    def is_drained() -> bool:
        time.sleep(1)
        return bool(daemon.metric("workqueue_adds_total") and not daemon.metric("workqueue_depth"))

    until(is_drained, 300)


def _quick_edits(apps: Apps, daemon: Daemon) -> int:
    last = [apps.send_edit("one-0") for _ in range(50)][-1]
    before = daemon.engine_runs
    apps.await_ready(last)
    _drained(daemon)
    assert container(apps.cluster.get(DEPLOYMENT, "one-0"))["image"] == last["spec"]["image"]
    return int(daemon.engine_runs - before)


def _idle(cluster: Cluster, daemon: Daemon) -> Json:
    _retired(daemon)
    runs, writes, cpu = daemon.engine_runs, api_writes(cluster), cpu_seconds(daemon.process)
    time.sleep(_IDLE_SECONDS)
    return {
        "core": (cpu_seconds(daemon.process) - cpu) / _IDLE_SECONDS,
        "mib": memory_mib(daemon.process),
        "runs": int(daemon.engine_runs - runs),
        "writes": api_writes(cluster) - writes,
    }


def _restart(sandbox: Sandbox, cluster: Cluster) -> Json:
    writes = api_writes(cluster)
    with _daemon(sandbox) as daemon:
        _drained(daemon)
        # The watch on Secrets starts with its first use, and the daemon is not ready while it lists.
        until(lambda: daemon.fetch("/readyz").status == 200)
        return {
            "runs": int(daemon.engine_runs),
            "writes": api_writes(cluster) - writes,
            "mib": memory_mib(daemon.process),
        }


def _add_unowned(cluster: Cluster, count: int) -> None:
    def add(number: int) -> None:
        name = f"unowned-{number}"
        cluster.create(SECRET, name, stringData={"token": "x" * 1000})
        cluster.create(SERVICE, name, spec={"type": "ExternalName", "externalName": "example.com"})
        cluster.create(POD, name, spec={"schedulerName": "none", "containers": [{"name": "app", "image": "app"}]})

    cluster.kubectl("wait", "--for=create", "serviceaccount/default")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(count)))


def _behind_resync(sandbox: Sandbox, apps: Apps) -> Json:
    """Times edits while all other objects are queued for a run, because their state was deleted."""
    home = Cluster(sandbox.kubeconfig, "upkeep-system")
    for secret in home.select(SECRET, "upkeep.dev/state-of"):
        home.client.delete(SECRET, secret)
    with _daemon(sandbox) as daemon:
        until(lambda: time.sleep(1) or daemon.engine_runs > 2 * WORKERS)
        figures = repeated(lambda number: apps.edit(f"one-{number}"), 10)
        return figures | {"waiting": int(daemon.metric("workqueue_depth"))}
