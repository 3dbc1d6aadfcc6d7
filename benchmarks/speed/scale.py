"""Ten times the burst: upkeep while busy, while idle, after a restart, and after losing its state."""

import time
from collections.abc import Iterator

from benchmarks.speed import operators
from benchmarks.speed.apps import Apps
from benchmarks.speed.burst import at_once
from benchmarks.speed.report import Result, Target
from benchmarks.speed.timing import repeated
from benchmarks.speed.usage import api_writes, cpu_seconds, memory_mib
from tests.support.cluster import Cluster
from tests.support.daemon import Daemon
from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.kube.types import SECRET, Json
from upkeep.sandbox.cluster import Sandbox

_IDLE_SECONDS = 60
_EDITS = 10


def measure(size: int) -> Json:
    figures: Json = {}
    with operators.new_sandbox() as sandbox, operators.apps_in(sandbox, "upkeep") as apps:
        with operators.start_daemon(sandbox, "--idle-seconds=5") as daemon:
            operator = operators.Operator(apps, daemon.process)
            operators.warm_up(apps)
            figures["few"] = at_once(operator, "few", size)
            figures["many"] = at_once(operator, "many", 10 * size)
            create_secret_reader(apps)
            figures["idle"] = _idle(apps.cluster, daemon)
        return figures | {"restart": restart(sandbox, apps.cluster), "behind": _behind_resync(sandbox, apps)}


def results(figures: Json) -> Iterator[Result]:
    few, many, idle, again, behind = (figures[key] for key in ("few", "many", "idle", "restart", "behind"))
    n, slowing = f"{many['objects']:,}", many["seconds_each"] / few["seconds_each"]
    yield Target(f"Busy with {n}: peak memory", many["peak_mib"], " MiB", 550)
    yield Target(f"Idle with {n}: memory", idle["mib"], " MiB", 80)
    yield Target(f"Idle with {n}: runs and writes", idle["runs"] + idle["writes"], "", 0)
    yield Target(f"Idle with {n}: CPU", 100 * idle["core"], "% of a core", 1)
    yield Target(f"Restart with {n}: runs and writes", again["runs"] + again["writes"], "", 0)
    scrapes = again["slowest scrape"] / again["scrape at rest"]
    yield Target(f"Restart with {n}: the slowest scrape of /metrics", scrapes, " scrapes at rest", 20)
    yield Target(f"Time per object, {n} against {few['objects']}", slowing, " times", 1.2)
    # It waits for at most one run that is under way, and then for its own.
    runs = behind["edit"] / (many["seconds_each"] * operators.WORKERS)
    yield Target(f"An edit while {behind['waiting']:,} wait to run", runs, " runs of a busy worker", 2)


def create_secret_reader(apps: Apps) -> None:
    """Creates an app that refers to a Secret, which makes the daemon watch them all."""
    apps.cluster.create(SECRET, "token", stringData={"token": "1"})
    spec = WEB | {"size": 0, "envFrom": [{"secretRef": {"name": "token"}}]}
    apps.await_ready(apps.cluster.create(APP, "reader", spec=spec))


def restart(sandbox: Sandbox, cluster: Cluster) -> Json:
    writes = api_writes(cluster)
    with operators.start_daemon(sandbox) as daemon:
        slowest = operators.await_empty_queue(daemon)
        # The watch on Secrets starts with its first use, and the daemon is not ready while it lists.
        until(lambda: daemon.is_ready)
        return {
            "runs": int(daemon.engine_runs),
            "writes": api_writes(cluster) - writes,
            "mib": memory_mib(daemon.process),
            "slowest scrape": slowest,
            "scrape at rest": operators.scrape_seconds(daemon),
        }


def _idle(cluster: Cluster, daemon: Daemon) -> Json:
    operators.await_idle_workers_gone(daemon)
    runs, writes, cpu = daemon.engine_runs, api_writes(cluster), cpu_seconds(daemon.process)
    time.sleep(_IDLE_SECONDS)
    return {
        "core": (cpu_seconds(daemon.process) - cpu) / _IDLE_SECONDS,
        "mib": memory_mib(daemon.process),
        "runs": int(daemon.engine_runs - runs),
        "writes": api_writes(cluster) - writes,
    }


def _behind_resync(sandbox: Sandbox, apps: Apps) -> Json:
    """Times edits while all other objects are queued for a run, because their state was deleted."""
    home = Cluster(sandbox.kubeconfig, "upkeep-system")
    for secret in home.select(SECRET, "upkeep.dev/state-of"):
        home.client.delete(SECRET, secret)
    with operators.start_daemon(sandbox) as daemon:
        until(lambda: time.sleep(1) or daemon.engine_runs > 2 * operators.WORKERS)
        edit = repeated(lambda number: apps.edit(f"few-{number}"), _EDITS)
        return {"edit": edit, "waiting": int(daemon.metric("workqueue_depth"))}
