"""A claim goes with its object only when someone deleted just that object."""

import pytest

from tests.components.gameserver.games import GAME, game
from tests.support.cluster import Cluster, uid
from tests.support.daemon import Daemon
from tests.support.role import least_privileged_kubeconfig
from tests.support.samples import open_crd
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import APPLICATION, REPO, REPO_LABEL, VERSION, WORKSPACE, WORKSPACE_LABEL
from upkeep.kube.documents import dig
from upkeep.kube.types import CLAIM, CLUSTER_ROLE, CONFIG_MAP, CRD, QUOTA

OFF = game({"on": False, "ports": []})


def create_game(cluster, name):
    created = cluster.create(GAME, name, spec=OFF)
    cluster.when(GAME, name, "Ready", "Off", status="False")
    return created


def create_mirror(cluster, upstream, metadata=None, **mirror):
    upstream.add_chart("web", "1.0.0")
    name = f"deleting-{cluster.namespace}"
    spec = {"url": upstream.url, "mirror": {"namespace": cluster.namespace, "size": "1Gi", **mirror}}
    cluster.create(REPO, name, metadata, spec=spec)
    cluster.ready(REPO, name)
    return name


def claims(cluster):
    return {item["metadata"]["name"] for item in cluster.select(CLAIM) if "deletionTimestamp" not in item["metadata"]}


def marker_of(document):
    return f"upkeep-marker-{uid(document)}"


def test_how_an_object_was_deleted_while_the_daemon_was_down_is_read_from_the_cluster(
    own_sandbox, own_cluster, upstream
):
    cluster, home = own_cluster, Cluster(own_cluster.kubeconfig, "upkeep-system")
    cluster.install_crds()
    upstream.add_chart("web", "1.0.0")
    cascades, repos = ("orphan", "background", "foreground"), ("marked", "unmarked")
    with Daemon(own_sandbox):
        for name in repos:
            cluster.create(REPO, name, spec={"url": upstream.url})
        for name in cascades:
            create_game(cluster, name)
        _, unmarked = (cluster.ready(REPO, name) for name in repos)
    home.delete(CONFIG_MAP, marker_of(unmarked))
    cluster.await_garbage_collector(APPLICATION)

    for cascade in cascades:
        cluster.kubectl("delete", "servermanager", cascade, f"--cascade={cascade}", "--wait=false")
    cluster.kubectl("delete", "repo", *repos, "--cascade=orphan", "--wait=false")
    deleted = [*((GAME, name) for name in cascades), *((REPO, name) for name in repos)]
    until(lambda: all(cluster.get(*one)["metadata"]["finalizers"] == ["upkeep.dev/finalizer"] for one in deleted), 90)
    with Daemon(own_sandbox):
        for one in deleted:
            cluster.gone(*one)

    assert claims(cluster) == {"orphan"}
    assert {item["metadata"]["labels"][REPO_LABEL] for item in cluster.select(VERSION)} == {*repos}
    assert cluster.everywhere().select(CONFIG_MAP, "app.kubernetes.io/managed-by=upkeep") == []


@pytest.mark.parametrize("may_read_crds", [True, False])
def test_deleting_a_crd_keeps_the_claims_of_its_kind(own_sandbox, own_cluster, may_read_crds):
    cluster = own_cluster
    cluster.install_crds()
    kubeconfig = least_privileged_kubeconfig(cluster, kinds=[GAME.kind])
    if not may_read_crds:
        (role,) = cluster.select(CLUSTER_ROLE, "app.kubernetes.io/name=upkeep")
        rules = [rule for rule in role["rules"] if CRD.plural not in rule["resources"]]
        cluster.patch(CLUSTER_ROLE, role["metadata"]["name"], rules=rules)
    with Daemon(own_sandbox, f"--kind={GAME.kind}", env={"KUBECONFIG": str(kubeconfig)}):
        for name in ("deleted", "kept"):
            create_game(cluster, name)

        cluster.kubectl("delete", "servermanager", "deleted")
        cluster.kubectl("delete", "crd", f"{GAME.plural}.{GAME.group}")

    assert claims(cluster) == {"kept"}
    assert any("the CRD of ServerManager is being deleted" in event["message"] for event in cluster.events("kept"))


def test_a_deleted_marker_comes_back_and_a_refused_one_is_a_warning(cluster):
    marker = marker_of(create_game(cluster, "game"))
    cluster.delete(CONFIG_MAP, marker)
    until(lambda: cluster.get(CONFIG_MAP, marker))
    cluster.create(QUOTA, "none", spec={"hard": {"configmaps": "0"}})
    until(lambda: dig(cluster.get(QUOTA, "none"), "status", "used"))

    cluster.delete(CONFIG_MAP, marker)

    cluster.when(GAME, "game", "Ready", "Off", "--cascade=orphan may go unnoticed", status="False")


def test_a_repo_that_goes_with_its_workspace_keeps_its_claim(cluster, upstream):
    cluster.install_crds(open_crd(WORKSPACE))
    cluster.create(WORKSPACE, cluster.namespace)
    name = create_mirror(cluster, upstream, {"labels": {WORKSPACE_LABEL: cluster.namespace}})
    until(lambda: cluster.get(REPO, name)["status"].get("workspace"))

    cluster.delete(WORKSPACE, cluster.namespace)

    cluster.gone(REPO, name)
    assert claims(cluster) == {f"{name}-mirror"}


def test_a_retained_claim_that_an_edit_dropped_from_the_spec_outlives_its_object(cluster, upstream):
    name = create_mirror(cluster, upstream, retain=True)
    cluster.patch(REPO, name, spec={"mirror": None})
    cluster.ready(REPO, name)

    cluster.delete(REPO, name)

    cluster.gone(REPO, name)
    assert claims(cluster) == {f"{name}-mirror"}
