"""Whole indexes of other projects, served from loopback. The URLs inside them are never fetched."""

import json

import pytest
import yaml

from tests.components.helmrepo.catalog_driver import in_state, records, stacks_run, sync
from tests.support.samples import APP, WEB, shared_data
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import REPO
from upkeep.kube.documents import dig
from upkeep.reconciler.sources.partitioning import STACK_SIZE

INDEXES = [
    pytest.param("argo-index.yaml", marks=pytest.mark.long),
    "flux-chartmuseum-index.json",
    "flux-chartmuseum-index.yaml",
    "helm-local-index-unordered.yaml",
    "helm-testing-relative-index.yaml",
    pytest.param("keda-index.yaml", marks=pytest.mark.slow),
    "podinfo-index.yaml",
]


@pytest.mark.parametrize("file", INDEXES)
def test_the_catalog_equals_an_independent_count(cluster, upstream, name, file):
    index = upstream.files["/index.yaml"] = shared_data("helm-indexes", file).read_bytes()
    entries = (json.loads(index) if file.endswith(".json") else yaml.load(index, yaml.CBaseLoader))["entries"]
    expected = {(chart, entry["version"]) for chart in entries for entry in entries[chart] if entry.get("urls")}

    cluster.create(REPO, name, spec={"url": upstream.url})

    status = in_state(cluster, name, seconds=400)["status"]
    found = records(cluster, name).values()
    versions = [item for item in found if "versionName" in item["spec"]]
    assert {
        (item["metadata"]["annotations"]["kubesphere.io/alias-name"], item["spec"]["versionName"]) for item in versions
    } == expected
    assert status["versions"] == len(expected)
    assert status["charts"] == len(found) - len(versions) == len({chart for chart, _ in expected})
    assert {item["status"]["state"] for item in found} == {"active"}


def test_a_large_sync_shows_progress_lets_others_in_and_reruns_only_the_changed_stack(cluster, daemon, upstream, name):
    def publish(count):
        entries = [{"version": f"1.0.{patch}", "urls": [f"{patch}.tgz"]} for patch in range(STACK_SIZE + 1)]
        entries += [{"version": f"0.0.{patch}", "urls": ["old.tgz"]} for patch in range(count)]
        upstream.files["/index.yaml"] = yaml.dump({"apiVersion": "v1", "entries": {"web": entries}}).encode()

    publish(0)
    cluster.create(REPO, name, spec={"url": upstream.url})
    until(lambda: dig(cluster.get(REPO, name), "status", "pending", default=0) > STACK_SIZE)
    cluster.create(APP, "web", spec=WEB)
    cluster.ready(APP, "web")
    in_state(cluster, name)
    assert daemon.log.index(f"/{cluster.namespace}/web: running") < daemon.log.index(f"Repo/{name}: Synced")

    publish(1)
    sync(cluster, name)

    assert stacks_run(daemon, name) == ["applications-0", "applicationversions-0", *["applicationversions-1"] * 2]
