"""The last release makes a static stack of every kind, and then this code runs the same project."""

import json
import shutil
from types import SimpleNamespace

import pytest

from tests.release.installed import CURRENT
from tests.release.running import (
    assert_api_rolled_once,
    births,
    prepare,
    released_apps,
    replaced,
    settled,
    specs,
    uids,
    without_api_pods,
)
from tests.support.apps import manifest
from tests.support.cluster import Cluster, container
from tests.support.pulumi_cli import Project
from tests.support.waiting import until

pytestmark = pytest.mark.slow

# One of each kind, since a static run takes time for every child.
APPS = ("web-minimal", "dev-minimal", "game-minimal", "ds-minimal", "repo-full")
WHICH_CODE = """
import pulumi, upkeep.stacks
pulumi.export("code", upkeep.stacks.__file__)
"""


@pytest.fixture(scope="module")
def upgrade(release, own_sandbox, tmp_path_factory):
    """The cluster and the stack as they were before the upgrade, after it, and after an edit."""
    cluster = Cluster(own_sandbox.kubeconfig)
    prepare(cluster)
    apps = {name: app for name, app in released_apps("https://charts.example.com").items() if name in APPS}
    # An upgrade does not touch a user's project, so its files stay those of the release.
    source = tmp_path_factory.mktemp("source")
    (source / "stacks").mkdir()
    shutil.copy(release.source / "Pulumi.yaml", source)
    (source / "__main__.py").write_text((release.source / "__main__.py").read_text() + WHICH_CODE)
    project = Project(tmp_path_factory.mktemp("static"), own_sandbox.kubeconfig, source=source)
    project.write_apps(*apps.values())

    use(project, release)
    project.up()
    # A provider that updates this Deployment may take kubectl's annotation off again, and so restart the pods.
    cluster.kubectl("rollout", "restart", "deployment/web-minimal")
    before = observe(cluster, project)
    assert before.code.startswith(str(release.environment))

    use(project, CURRENT)
    project.up()
    after = observe(cluster, project)
    assert not after.code.startswith(str(release.environment))

    apps["ds-minimal"]["spec"]["replicas"] = 4
    apps["game-minimal"]["spec"]["server"]["image"] = "game:2"
    project.write_apps(*apps.values())
    project.up()
    return SimpleNamespace(before=before, after=after, edited=observe(cluster, project))


def use(project, installed):
    (project.folder / ".venv").unlink()
    (project.folder / ".venv").symlink_to(installed.environment)


def observe(cluster, project):
    resources = json.loads(project.pulumi("stack", "export").stdout)["deployment"]["resources"]
    outputs = project.outputs()
    code = outputs.pop("code").replace(str(project.folder / ".venv"), str((project.folder / ".venv").readlink()))
    return SimpleNamespace(objects=settled(cluster), entries=births(resources), outputs=outputs, code=code)


def test_a_dsapi_rolls_once(upgrade):
    assert_api_rolled_once(upgrade.before.objects, upgrade.after.objects)


def test_no_other_pod_restarts(upgrade):
    before = uids(without_api_pods(upgrade.before.objects), "Pod")

    assert {"Pod/default/game-minimal", "Pod/default/dev-minimal-0"} < before.keys()
    assert uids(without_api_pods(upgrade.after.objects), "Pod") == before


def test_no_claim_is_replaced(upgrade):
    before = uids(upgrade.before.objects, "PersistentVolumeClaim")

    assert "PersistentVolumeClaim/default/game-minimal" in before
    assert uids(upgrade.after.objects, "PersistentVolumeClaim") == before
    assert uids(upgrade.edited.objects, "PersistentVolumeClaim") == before


def test_no_child_is_replaced_or_gets_another_spec(upgrade):
    before, after = without_api_pods(upgrade.before.objects), without_api_pods(upgrade.after.objects)

    assert replaced(before, after) == []
    assert specs({key: after[key] for key in before}) == specs(before)


def test_the_stack_keeps_its_entries_and_outputs(upgrade):
    before, after = upgrade.before, upgrade.after

    assert any(urn.endswith("PersistentVolumeClaim::default/game-minimal") for urn in before.entries)
    assert before.entries.items() - after.entries.items() == set()
    assert "repo-full-mirror" in before.outputs["Repo/repo-full"]["mirrorURL"]
    assert {app: {key: after.outputs[app][key] for key in old} for app, old in before.outputs.items()} == before.outputs


def test_an_edit_works_and_restarts_no_other_app(upgrade):
    edited = upgrade.edited.objects

    assert edited["Deployment/default/ds-api-deployment"]["spec"]["replicas"] == 4
    assert container(edited["Pod/default/game-minimal"])["image"] == "game:2"
    assert replaced(upgrade.after.objects, edited) == ["Pod/default/game-minimal"]


def test_a_claim_stays_if_its_app_leaves_in_the_first_run_after_the_upgrade(release, own_cluster, tmp_path):
    off = {"server.on": False, "server.ports": None}
    stays, leaves = (manifest("ServerManager", own_cluster.namespace, name, off) for name in ("stays", "leaves"))
    project = Project(tmp_path, own_cluster.kubeconfig)
    project.write_apps(stays, leaves)
    use(project, release)
    project.up()
    before = claims(own_cluster)

    use(project, CURRENT)
    project.write_apps(stays)
    said = project.up().stdout
    project.pulumi("destroy", "--yes", "--skip-preview")

    assert f"keeping the volume {own_cluster.namespace}/leaves" in said
    until(lambda: "stays" not in claims(own_cluster))
    assert claims(own_cluster) == {"leaves": before["leaves"]}


def claims(cluster):
    found = (claim["metadata"] for claim in json.loads(cluster.kubectl("get", "pvc", "-o", "json").stdout)["items"])
    return {metadata["name"]: (metadata["uid"], metadata.get("deletionTimestamp")) for metadata in found}
