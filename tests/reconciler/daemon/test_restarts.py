"""Only an edit to its own spec restarts a game, and only if its successor can be made."""

import pytest

from tests.components.gameserver.games import GAME, game
from tests.support.cluster import Cluster, container, uid
from tests.support.waiting import until
from tests.support.webhook import webhook
from upkeep.components.core.child import Child
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.successor import check_successor
from upkeep.kube.types import CLAIM, POD, QUOTA, SECRET, SERVICE, SERVICE_ACCOUNT


def requesting(cpu):
    return {"resources": {"requests": {"cpu": cpu, "memory": "64Mi"}}}


def limit(cluster, name, hard, **spec):
    cluster.create(QUOTA, name, spec={"hard": hard, **spec})
    until(lambda: dig(cluster.get(QUOTA, name), "status", "used"))


def sync(cluster, request):
    cluster.annotate(GAME, "game", {"upkeep.dev/sync-requested-at": request})
    until(lambda: cluster.get(GAME, "game")["status"].get("lastHandledSyncAt") == request)


@pytest.mark.engine
def test_a_game_that_a_webhook_changed_runs_on_until_its_own_spec_is_edited(cluster):
    def identity():
        pod = cluster.get(POD, "game")
        return uid(pod), pod["spec"], pod["metadata"]["labels"]

    with webhook(cluster):
        cluster.create(GAME, "game", spec=game(requesting("100m")))
        state = f"upkeep-state-{uid(cluster.ready(GAME, 'game'))}"
        cluster.kubectl("set", "image", "pod/game", "mesh=mesh:2")
        before = identity()
        assert container(cluster.get(POD, "game"))["image"] == "mirror.example.com/game:1"

        for disturb in (
            lambda: cluster.patch(GAME, "game", spec={"storage": "2Gi"}),
            lambda: (cluster.delete(SERVICE, "game"), until(lambda: cluster.get(SERVICE, "game"))),
            lambda: sync(cluster, "now"),
            lambda: cluster.patch(POD, "game", metadata={"labels": {"server": None}, "ownerReferences": None}),
            lambda: (Cluster(cluster.kubeconfig, "upkeep-system").delete(SECRET, state), sync(cluster, "again")),
        ):
            disturb()
            until(lambda: "server" in cluster.get(POD, "game")["metadata"]["labels"])
            cluster.ready(GAME, "game")
            assert identity() == before

        cluster.patch(GAME, "game", spec={"server": {"image": "game:2"}})
        cluster.ready(GAME, "game")
        assert container(cluster.get(POD, "game"))["image"] == "mirror.example.com/game:2"
        assert cluster.get(CLAIM, "game")["spec"]["resources"]["requests"] == {"storage": "2Gi"}


def test_a_game_is_replaced_only_if_its_successor_fits_the_quota(cluster):
    limit(cluster, "team", {"requests.cpu": "200m", "pods": "1"})
    cluster.create(GAME, "game", spec=game(requesting("100m")))
    cluster.ready(GAME, "game")
    before = uid(cluster.get(POD, "game"))

    cluster.patch(GAME, "game", spec={"server": requesting("900m")})

    cluster.when(GAME, "game", "Reconciling", "ChildRefused", "Pod/game is kept, because its replacement exceeded")
    assert cluster.pod_uids("server=game") == {before}

    cluster.patch(GAME, "game", spec={"server": requesting("200m")})

    cluster.ready(GAME, "game")
    assert container(cluster.get(POD, "game"))["resources"]["requests"]["cpu"] == "200m"


def test_every_quota_that_covers_the_successor_counts_and_a_webhooks_changes_too(cluster):
    def pod(cpu):
        metadata = {"name": "old", "namespace": cluster.namespace}
        return Child(
            POD, {"metadata": metadata, "spec": {"containers": [{"name": "a", "image": "a", **requesting(cpu)}]}}
        )

    def add_costly_sidecar(spec):
        spec["containers"].append({"name": "mesh", "image": "mesh:1", **requesting("50m")})

    until(lambda: cluster.get(SERVICE_ACCOUNT, "default"))
    limit(cluster, "a-full", {"pods": "1"})
    limit(cluster, "b-cpu", {"cpu": "300m"})
    limit(cluster, "c-others", {"cpu": "1m"}, scopes=["Terminating"])
    with webhook(cluster, add_costly_sidecar):
        old = cluster.client.create(POD, pod("100m").manifest)

        check_successor(cluster.client, POD, pod("250m").manifest, old)
        with pytest.raises(ApiError, match="quota b-cpu: it needs cpu=301m, and 300m of 300m would be free"):
            check_successor(cluster.client, POD, pod("251m").manifest, old)
