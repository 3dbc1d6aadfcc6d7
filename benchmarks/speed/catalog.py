"""A Repo's first sync of the Argo index against direct writes of the same objects, and then one new version."""

import statistics
import sys
import time
from collections.abc import Iterator

from benchmarks.speed import operators
from benchmarks.speed.report import Result, Skipped, Target
from benchmarks.speed.timing import timed
from tests.support.cluster import Cluster
from tests.support.samples import CHECKOUT
from tests.support.upstream import Upstream
from upkeep.components.apps.helmrepo.names import APPLICATION, REPO, REPO_LABEL, VERSION
from upkeep.components.core.child import OWNER, OWNER_UID
from upkeep.kube.documents import dig, without
from upkeep.kube.types import Api, Json, Ref

_INDEX = "../shared/data/helm-indexes/argo-index.yaml"
_VERSIONS = 1628
_ROUNDS = 3


def measure(size: int) -> Json:
    if not (index := CHECKOUT / _INDEX).exists():
        return {"rounds": []}
    return {"rounds": [_one_round(index.read_bytes()) for _ in range(_ROUNDS)]}


def results(figures: Json) -> Iterator[Result]:
    def ratio(dividend: str, divisor: str) -> float:
        return float(statistics.median(times[dividend] / times[divisor] for times in figures["rounds"]))

    title = "First sync of the Argo index, against direct writes"
    if figures["rounds"]:
        yield Target(title, ratio("first", "direct"), " times", 2)
        yield Target("One new version, against the first sync", ratio("first", "next"), " times faster", 8, True)
    else:
        yield Skipped(title, f"needs {_INDEX}")


def _one_round(index: bytes) -> Json:
    # The highest version of its chart, so that the Application changes too.
    newer = index.replace(b"\n  argo-cd:\n", b"\n  argo-cd:\n  - {version: 99.0.0, urls: [new.tgz]}\n", 1)

    def first_sync() -> None:
        upstream.files["/index.yaml"] = index
        cluster.create(REPO, "argo", spec={"url": upstream.url})
        _await_sync(cluster, _VERSIONS)

    def next_sync() -> None:
        upstream.files["/index.yaml"] = newer
        cluster.client.patch_status(Ref(REPO, "", "argo"), {"state": "manualTrigger"})
        _await_sync(cluster, _VERSIONS + 1)

    with operators.new_sandbox() as sandbox, Upstream() as upstream:
        cluster = Cluster(sandbox.kubeconfig)
        with operators.start_daemon(sandbox):
            first = timed(first_sync)
            records = [(api, record) for api in (APPLICATION, VERSION) for record in cluster.select(api)]
            one_more = timed(next_sync)
        return {"first": first, "next": one_more, "direct": timed(lambda: _write_directly(cluster, records))}


def _await_sync(cluster: Cluster, versions: int) -> None:
    while True:
        status = dig(cluster.get(REPO, "argo"), "status", default={})
        if status.get("state") == "failed":
            sys.exit(f"the sync failed: {status['conditions'][0]['message']}")
        if status.get("state") == "successful" and status["versions"] == versions:
            return
        # Asking more often would take CPU from the sync.
        time.sleep(0.2)


def _write_directly(cluster: Cluster, records: list[tuple[Api, Json]]) -> None:
    """Creates the same objects and statuses one request at a time, under names that the daemon ignores."""
    for api, record in records:
        marks = without(
            record["metadata"], [f'labels["{OWNER_UID}"]', f'labels["{REPO_LABEL}"]', f'annotations["{OWNER}"]']
        )
        metadata = {key: marks[key] for key in ("labels", "annotations", "ownerReferences")}
        name = f"plain-{marks['name']}"
        cluster.create(api, name, metadata, spec=record["spec"])
        cluster.client.patch_status(Ref(api, "", name), record["status"])
