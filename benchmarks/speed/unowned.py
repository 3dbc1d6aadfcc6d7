"""What the objects of others cost the daemon in memory."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed import operators
from benchmarks.speed.report import Result, Target
from benchmarks.speed.scale import create_secret_reader, restart
from tests.support.cluster import Cluster
from upkeep.kube.types import POD, SECRET, SERVICE, Json


def measure(size: int) -> Json:
    with operators.new_sandbox() as sandbox, operators.apps_in(sandbox, "upkeep") as apps:
        with operators.start_daemon(sandbox):
            create_secret_reader(apps)
        before = restart(sandbox, apps.cluster)["mib"]
        _add(apps.cluster.in_new_namespace("unowned"), 100 * size)
        return {"objects": 100 * size, "before": before, "after": restart(sandbox, apps.cluster)["mib"]}


def results(figures: Json) -> Iterator[Result]:
    title = f"{figures['objects']:,} each of others' pods, Services and Secrets"
    yield Target(title, figures["after"] - figures["before"], " MiB more", 8)


def _add(cluster: Cluster, count: int) -> None:
    def add(number: int) -> None:
        name = f"unowned-{number}"
        cluster.create(SECRET, name, stringData={"token": "x" * 1000})
        cluster.create(SERVICE, name, spec={"type": "ExternalName", "externalName": "example.com"})
        cluster.create(POD, name, spec={"schedulerName": "none", "containers": [{"name": "app", "image": "app"}]})

    cluster.kubectl("wait", "--for=create", "serviceaccount/default")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(count)))
