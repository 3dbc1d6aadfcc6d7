"""A static stack changes only its own objects, in its own cluster, and restarts a game only for an edit."""

import re

import pytest
import yaml

from tests.support.apps import manifest, title
from tests.support.cluster import Cluster, container, uid, version
from tests.support.pulumi_cli import Project
from tests.support.waiting import until
from tests.support.webhook import raise_request, rewrite_registry, webhook
from upkeep.kube.documents import dig
from upkeep.kube.types import CLAIM, LEASE, POD, QUOTA, SERVICE
from upkeep.sandbox.cluster import Sandbox

pytestmark = pytest.mark.engine

PROGRAM = """
import os
import pulumi
import pulumi_kubernetes as k8s
from upkeep.components import ServerManager

provider = k8s.Provider("main", kubeconfig=os.environ["TARGET"], cluster_identifier="main")
spec = {"storage": "1Gi", "server": {"on": True, "image": "game:1", "working_dir": "/saves"}}
ServerManager("app", spec, namespace="%s", opts=pulumi.ResourceOptions(provider=provider))
"""


@pytest.fixture
def project(own_cluster, tmp_path):
    return Project(tmp_path, own_cluster.kubeconfig)


@pytest.fixture(scope="module")
def other_sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("other") / "sandbox") as sandbox:
        yield sandbox


def versions(cluster):
    return {(api.kind, uid(found)): version(found) for api in (CLAIM, POD, SERVICE) for found in cluster.select(api)}


def advice(output, program):
    return [command.split() for command in dict.fromkeys(re.findall(f"`{program} ([^`]+)`", output))]


def test_a_copied_stack_is_refused_and_its_destroy_touches_nothing(project, own_cluster):
    project.write_apps(game := manifest("ServerManager", own_cluster.namespace, changes={"retain_storage": True}))
    project.up()
    before = versions(own_cluster)
    project.pulumi("stack", "init", "staging")
    project.write_apps(manifest("ServerManager", own_cluster.namespace), stack="staging")

    refusals = [project.pulumi("preview", check=False), project.up(check=False)]
    project.pulumi("destroy", "--yes", "--skip-preview")

    for refused in refusals:
        assert refused.returncode
        assert f"{title(game)} belongs to the stack upkeep/dev" in refused.stdout
    assert versions(own_cluster) == before


@pytest.mark.slow
def test_a_renamed_stack_keeps_its_apps_and_a_kept_claim_can_be_handed_over(project, own_cluster):
    project.write_apps(game := manifest("ServerManager", own_cluster.namespace, changes={"retain_storage": True}))
    project.up()
    before = versions(own_cluster).keys()
    project.pulumi("stack", "rename", "old")
    project.write_apps(game, stack="old")

    project.up()
    assert versions(own_cluster).keys() == before

    project.pulumi("destroy", "--yes", "--skip-preview")
    project.pulumi("stack", "init", "dev")
    refused = project.up(check=False).stdout
    assert "belongs to the stack upkeep/old" in refused
    own_cluster.kubectl(*advice(refused, "kubectl")[0])
    project.up()
    assert (CLAIM.kind, uid(own_cluster.get(CLAIM, "app"))) in before


@pytest.mark.slow
def test_another_cluster_is_refused_and_destroy_there_loses_no_claim(project, own_cluster, other_sandbox, tmp_path):
    other = Cluster(other_sandbox.kubeconfig).in_new_namespace(own_cluster.namespace)
    (tmp_path / "prod").mkdir()
    prod = Project(tmp_path / "prod", other.kubeconfig, "prod")
    prod.write_apps(game := manifest("ServerManager", own_cluster.namespace), stack="prod")
    prod.up()
    project.write_apps(game)
    project.up()
    before, claim = versions(other), other.get(CLAIM, "app")

    # The provider's `cluster` setting overrides the context's.
    mine, theirs = (yaml.safe_load(cluster.kubeconfig.read_text()) for cluster in (own_cluster, other))
    (both := tmp_path / "both").write_text(
        yaml.safe_dump(theirs | {"clusters": [*mine["clusters"], theirs["clusters"][0] | {"name": "other"}]})
    )
    by_setting = project.run(project.cli, "preview", "--config", "kubernetes:cluster=other", KUBECONFIG=both)
    project.pulumi("config", "rm", "kubernetes:cluster")
    by_file = project.run(project.cli, "up", "--yes", "--skip-preview", KUBECONFIG=other.kubeconfig)

    for refused in (by_setting, by_file):
        assert refused.returncode
        assert "the stack upkeep/dev is in another cluster" in refused.stdout
    assert versions(other) == before

    destroyed = project.run(project.cli, "destroy", "--yes", "--skip-preview", KUBECONFIG=other.kubeconfig)
    assert destroyed.returncode == 0, destroyed.stdout
    assert other.get(CLAIM, "app")["metadata"] == claim["metadata"]
    assert [uid(lease) for lease in other.select(LEASE)] == [claim["metadata"]["ownerReferences"][0]["uid"]]


@pytest.mark.slow
def test_an_own_program_moves_to_a_rebuilt_cluster_only_on_purpose(project, own_cluster, other_sandbox):
    def up(cluster, *flags):
        return project.run(project.cli, "up", "--yes", "--skip-preview", *flags, TARGET=cluster.kubeconfig)

    rebuilt = Cluster(other_sandbox.kubeconfig).in_new_namespace(own_cluster.namespace)
    (project.folder / "__main__.py").write_text(PROGRAM % own_cluster.namespace)
    assert up(own_cluster).returncode == 0

    refused = up(rebuilt)
    assert "is in another cluster" in refused.stdout
    assert versions(rebuilt) == {}

    project.pulumi(*advice(refused.stdout, "pulumi")[0])
    moved = up(rebuilt, "--refresh")
    assert moved.returncode == 0, moved.stdout
    assert dig(rebuilt.get(POD, "app"), "status", "phase") == "Running"
    assert "is in another cluster" in up(own_cluster).stdout


@pytest.mark.slow
def test_under_a_webhook_only_an_edit_that_fits_restarts_the_game(project, own_cluster):
    def write(storage="1Gi", cpu="100m"):
        changes = {"storage": storage, "server.resources": {"requests": {"cpu": cpu}}}
        project.write_apps(manifest("ServerManager", own_cluster.namespace, changes=changes))

    def pod():
        return own_cluster.get(POD, "app")

    with webhook(own_cluster, raise_request, rewrite_registry):
        write()
        project.up()
        first = uid(pod())

        drift = project.run("upkeep", "preview", "--drift")
        write(storage="2Gi")
        project.up("--refresh")
        project.pulumi("stack", "rm", "--force", "--yes", "--preserve-config")
        project.pulumi("stack", "init", "dev")
        project.up()

        assert (drift.returncode, drift.stdout) == (0, "No changes.\n"), drift.stderr
        assert uid(pod()) == first

        own_cluster.create(QUOTA, "cpu", spec={"hard": {"requests.cpu": "200m"}})
        until(lambda: dig(own_cluster.get(QUOTA, "cpu"), "status", "used"))
        write(storage="2Gi", cpu="900m")
        assert "keeps running, since its new Pod is refused" in project.up(check=False).stdout
        assert uid(pod()) == first

        write(storage="2Gi", cpu="200m")
        project.up()
        assert container(pod())["resources"]["requests"]["cpu"] == "200m"
