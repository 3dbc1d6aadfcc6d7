"""Times a Repo's first sync of the Argo index against a plain loop, and then one new version.

Run it in the checkout with nothing else running: python -m benchmarks.catalog_sync
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.daemon import Daemon
from tests.support.upstream import Upstream
from upkeep.components.apps.helmrepo.names import APPLICATION, REPO, REPO_LABEL, VERSION
from upkeep.components.core.child import OWNER, OWNER_UID
from upkeep.kube.documents import dig, without
from upkeep.kube.types import Api, Json, Ref
from upkeep.sandbox.cluster import Sandbox

INDEX = Path(__file__).parents[2] / "shared" / "data" / "helm-indexes" / "argo-index.yaml"
ROUNDS = 3


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def await_sync(cluster: Cluster, versions: int) -> None:
    while True:
        status = dig(cluster.get(REPO, "argo"), "status", default={})
        if status.get("state") == "failed":
            sys.exit(f"the sync failed: {status['conditions'][0]['message']}")
        if status.get("state") == "successful" and status["versions"] == versions:
            return
        time.sleep(0.05)


def plain_loop(cluster: Cluster, records: list[tuple[Api, Json]]) -> None:
    """Creates the same objects and statuses one request at a time, under names that the daemon ignores."""
    for api, record in records:
        marks = without(
            record["metadata"], [f'labels["{OWNER_UID}"]', f'labels["{REPO_LABEL}"]', f'annotations["{OWNER}"]']
        )
        metadata = {key: marks[key] for key in ("labels", "annotations", "ownerReferences")}
        name = f"plain-{marks['name']}"
        cluster.create(api, name, metadata, spec=record["spec"])
        cluster.client.patch_status(Ref(api, "", name), record["status"])


def one_round(folder: Path) -> tuple[float, float, float]:
    index = INDEX.read_bytes()
    # The highest version of its chart, so that the Application changes too.
    newer = index.replace(b"\n  argo-cd:\n", b"\n  argo-cd:\n  - {version: 99.0.0, urls: [new.tgz]}\n", 1)
    with Sandbox(folder) as sandbox, Upstream() as upstream:
        cluster = Cluster(sandbox.kubeconfig)
        cluster.install_crds()
        with Daemon(sandbox):
            upstream.files["/index.yaml"] = index

            def first_sync() -> None:
                cluster.create(REPO, "argo", spec={"url": upstream.url})
                await_sync(cluster, 1628)

            def next_sync() -> None:
                upstream.files["/index.yaml"] = newer
                cluster.client.patch_status(Ref(REPO, "", "argo"), {"state": "manualTrigger"})
                await_sync(cluster, 1629)

            first = timed(first_sync)
            records = [(api, record) for api in (APPLICATION, VERSION) for record in cluster.select(api)]
            one_more = timed(next_sync)
        return timed(lambda: plain_loop(cluster, records)), first, one_more


def main() -> None:
    if not INDEX.exists():
        sys.exit("skipped: this needs ../shared/data/helm-indexes/argo-index.yaml")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    rounds = []
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            plain, first, one_more = one_round(Path(folder, "sandbox"))
        print(f"plain loop {plain:.1f} s, first sync {first:.1f} s, one new version {one_more:.1f} s")
        rounds.append((first / plain, first / one_more))
    slowdown, fraction = (statistics.median(ratios) for ratios in zip(*rounds, strict=True))
    print(f"first sync: {slowdown:.2f} times the plain loop (target: at most 2.5)")
    print(f"one new version: 1/{fraction:.1f} of the first sync (target: at most 1/8)")


if __name__ == "__main__":
    main()
