"""The loop that the Automation API's examples suggest: a watch, and a stock `up` for each new generation."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache

from benchmarks.speed.peers import KIND, ready_status
from tests.support.cluster import Cluster
from upkeep.kube.documents import dig
from upkeep.kube.types import Json, Ref


@cache
def cluster() -> Cluster:
    return Cluster(os.environ["KUBECONFIG"])


def converge(document: Json) -> None:
    from pulumi import automation

    from upkeep.stacks.single import declare_app

    def program() -> None:
        declare_app(KIND, app)

    app = KIND.parse(document)
    automation.create_or_select_stack(app.name, "textbook", program).up()
    cluster().client.patch_status(Ref.to(KIND.api, document), ready_status(document))


def main(namespace: str, workers: int) -> None:
    started: dict[str, int] = {}
    version = "0"
    # Inline programs cannot share a process.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        while True:
            for event in cluster().client.watch(KIND.api, namespace, None, version, 60):
                metadata = dig(event, "object", "metadata")
                version = metadata["resourceVersion"]
                if event["type"] in ("ADDED", "MODIFIED") and started.get(metadata["name"]) != metadata["generation"]:
                    started[metadata["name"]] = metadata["generation"]
                    pool.submit(converge, event["object"]).add_done_callback(lambda done: done.result())


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
