"""When the daemon takes fields from other managers, and which."""

import json

from tests.components.gameserver.games import GAME, game
from tests.support.cluster import container, uid
from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.kube.documents import without
from upkeep.kube.types import DEPLOYMENT, POD, SERVICE

PAUSED = "upkeep.dev/paused"
PROBED = WEB | {"envs": [{"name": "MODE", "value": "prod"}], "readinessProbe": {"httpGet": {"port": 8080}}}


def variables(cluster):
    return [variable["name"] for variable in container(cluster.get(DEPLOYMENT, "web"))["env"]]


def owners(cluster):
    entries = cluster.get(DEPLOYMENT, "web")["metadata"]["managedFields"]
    return {entry["manager"]: entry["fieldsV1"] for entry in entries if entry.get("subresource") != "status"}


def restore(cluster, api, name, *child_apis):
    """Deletes an object and its children, and creates them again from what `kubectl get` printed."""
    backup = [cluster.get(one, name) for one in (*child_apis, api)]
    cluster.kubectl("delete", api.plural, name)
    for document in backup:
        document["metadata"] = without(
            document["metadata"], ["uid", "resourceVersion", "managedFields", "ownerReferences"]
        )
        cluster.kubectl("create", "-f-", stdin=json.dumps(without(document, ["status"])))


def test_a_dry_run_takes_no_field_and_a_repair_only_those_in_its_way(cluster):
    cluster.create(APP, "web", spec=PROBED)
    cluster.ready(APP, "web")
    cluster.annotate(APP, "web", {PAUSED: "true"})
    cluster.when(APP, "web", "Ready", "Paused")
    swap = {"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe", "value": {"tcpSocket": {"port": 1}}}
    cluster.kubectl("patch", "deployment/web", "--type=json", "--patch", json.dumps([swap]))
    cluster.kubectl("set", "env", "deployment/web", "ADDED=1")
    cluster.kubectl("scale", "deployment/web", "--replicas=2")
    before = owners(cluster)

    invalid = {"podTemplate": {"spec": {"restartPolicy": "Never"}}}
    cluster.patch(APP, "web", metadata={"annotations": {PAUSED: None}}, spec=invalid)

    cluster.when(APP, "web", "Stalled", "InvalidSpec", 'supported values: "Always"')
    assert owners(cluster) == before

    cluster.patch(APP, "web", spec={"podTemplate": None})

    cluster.ready(APP, "web")
    assert variables(cluster) == ["MODE", "ADDED"]
    assert "tcpSocket" not in container(cluster.get(DEPLOYMENT, "web"))["readinessProbe"]


def test_what_leaves_the_spec_of_a_restored_app_leaves_its_children(cluster):
    envs = [*PROBED["envs"], {"name": "DEBUG", "value": "1"}]
    ports = [{"port": number} for number in (80, 81, 82)]
    cluster.create(APP, "web", spec=PROBED | {"envs": envs, "hostname": None, "ports": ports})
    cluster.ready(APP, "web")
    cluster.kubectl("set", "env", "deployment/web", "ADDED=1")
    restore(cluster, APP, "web", DEPLOYMENT, SERVICE)
    cluster.ready(APP, "web")
    service = cluster.get(SERVICE, "web")["spec"]

    probe = {"httpGet": None, "tcpSocket": {"port": 81}}
    cluster.patch(APP, "web", spec={"envs": envs[:1], "ports": ports[:2], "readinessProbe": probe})

    cluster.ready(APP, "web")
    assert variables(cluster) == ["MODE", "ADDED"]
    assert cluster.get(SERVICE, "web")["spec"] == service | {"ports": service["ports"][:2]}

    cluster.patch(APP, "web", spec={"readinessProbe": None})

    cluster.ready(APP, "web")
    assert container(cluster.get(DEPLOYMENT, "web"))["readinessProbe"]["tcpSocket"] == {"port": 80}


def test_a_restored_game_runs_on_keeps_its_node_port_and_can_be_stopped(cluster):
    cluster.create(GAME, "game", spec=game({"ports": [{"port": 1}, {"port": 2}]}, retain_storage=True))
    cluster.ready(GAME, "game")
    ports = cluster.get(SERVICE, "game")["spec"]["ports"]
    restore(cluster, GAME, "game", SERVICE, POD)
    pod = uid(cluster.get(POD, "game"))

    restored = cluster.ready(GAME, "game")

    assert cluster.pod_uids("server=game") == {pod}
    assert cluster.get(POD, "game")["metadata"]["ownerReferences"][0]["uid"] == uid(restored)

    cluster.patch(GAME, "game", spec={"server": {"on": False, "ports": [{"port": 1}]}})

    cluster.gone(POD, "game")
    until(lambda: cluster.get(SERVICE, "game")["spec"]["ports"] == ports[:1])
