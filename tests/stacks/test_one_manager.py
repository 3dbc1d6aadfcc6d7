"""A static stack and the daemon each refuse what the other manages."""

import re

import pytest

from tests.support.apps import manifest, title
from tests.support.cluster import uid
from tests.support.pulumi_cli import Project
from tests.support.role import kubeconfig_of
from tests.support.samples import APP
from upkeep.components.core.app import PAUSED
from upkeep.components.registry import KINDS
from upkeep.kube.documents import condition, replaced, without
from upkeep.kube.types import CLAIM, SERVICE
from upkeep.loader.environment import load


def create(cluster, document):
    cluster.client.create(KINDS[document["kind"]].api, document)


def address(document):
    return KINDS[document["kind"]].api, document["metadata"]["name"]


def follow_advice(cluster, message):
    commands = set(re.findall(r"`kubectl (label [^`]+)`", message))
    assert commands, message
    for command in commands:
        cluster.kubectl(*command.split())


def test_up_refuses_what_a_stranger_or_the_daemon_has_even_with_no_children(cluster, tmp_path):
    project = Project(tmp_path, cluster.kubeconfig)
    running, paused, taken = (
        manifest("AppService", cluster.namespace, name, {"hostname": None}) for name in ("one", "two", "three")
    )
    create(cluster, running)
    create(cluster, replaced(paused, "metadata.annotations", {PAUSED: "true"}))
    cluster.create(SERVICE, "three", spec={"ports": [{"port": 5432}]})
    cluster.ready(APP, "one")
    before = cluster.select(SERVICE)
    project.write_apps(running, paused, taken)

    refused = project.up(check=False)

    assert refused.returncode
    assert f"{title(running)} is the daemon's" in refused.stdout
    assert f"{title(paused)} is the daemon's" in refused.stdout
    assert "Service/three already exists and was not made by upkeep" in refused.stdout
    assert cluster.select(SERVICE) == before


@pytest.mark.slow
def test_up_needs_no_right_to_custom_resources_or_nodes(cluster, tmp_path):
    cluster.kubectl("create", "serviceaccount", "team")
    cluster.kubectl("create", "rolebinding", "team", "--clusterrole=edit", f"--serviceaccount={cluster.namespace}:team")
    kubeconfig = kubeconfig_of(cluster, cluster.namespace, "team")
    project, box = Project(tmp_path, kubeconfig), manifest("DevcontainerApp", cluster.namespace)
    project.write_apps(box)

    said = project.up().stdout

    assert re.search("outputs may be incomplete: nodes .* is forbidden", said)
    assert project.outputs()[title(box)]["nodePorts"]["ssh"]


@pytest.mark.slow
def test_the_daemon_leaves_a_static_app_alone_when_its_custom_resource_comes_and_goes(cluster, upstream, tmp_path):
    def children():
        return {ref: without(cluster.client.get(ref), ["status", "metadata.resourceVersion"]) for ref in refs}

    project = Project(tmp_path, cluster.kubeconfig)
    changes = {"Repo": {"url": upstream.url}, "DSApi": {"schema_job": {}}}
    apps = [manifest(kind, cluster.namespace, f"{kind.lower()}-static", changes.get(kind)) for kind in KINDS]
    project.write_apps(*apps)
    refs = [child.ref for entry in load([project.folder / "stacks" / "dev"]).apps for child in entry.children]
    project.up()
    before = children()

    for app in apps:
        create(cluster, app)
    for app in apps:
        cluster.when(*address(app), "Stalled", "Conflict", "under a static Pulumi stack; ")
    said = project.up("--expect-no-changes").stdout
    for command in set(re.findall(r"has a custom resource too; run `kubectl ([^`]+)`", said)):
        cluster.kubectl(*command.split())

    assert [app["kind"] for app in apps if cluster.get(*address(app))] == []
    assert children() == before


@pytest.mark.slow
def test_an_app_moves_to_the_daemon_and_back_with_its_volume(cluster, tmp_path):
    project = Project(tmp_path, cluster.kubeconfig)
    apps = [
        manifest("ServerManager", cluster.namespace, "game", {"retain_storage": True}),
        manifest("DevcontainerApp", cluster.namespace, "box", {"storage.retain": True}),
    ]
    project.write_apps(*apps)
    project.up()
    claims = [uid(claim) for claim in cluster.select(CLAIM)]

    project.pulumi("destroy", "--yes", "--skip-preview")
    for app in apps:
        create(cluster, app)
        refused = cluster.when(*address(app), "Stalled", "Conflict")
        follow_advice(cluster, condition(refused, "Stalled")["message"])
    for app in apps:
        cluster.ready(*address(app))

    for app in apps:
        cluster.delete(*address(app))
    for app in apps:
        cluster.gone(*address(app))
    follow_advice(cluster, project.up(check=False).stdout)
    project.up()

    assert len(claims) == 2
    assert [uid(claim) for claim in cluster.select(CLAIM) if "deletionTimestamp" not in claim["metadata"]] == claims
