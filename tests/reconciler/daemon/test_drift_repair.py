import json

import pytest

from tests.support.cluster import container, uid, version
from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.kube.documents import without
from upkeep.kube.types import DEPLOYMENT, INGRESS, SERVICE

CONTAINER = "/spec/template/spec/containers/0"
SPEC = WEB | {
    "envs": [{"name": "MODE", "value": "prod"}],
    "readinessProbe": {"httpGet": {"port": 8080}},
    # The server stores these as 500m and 1Gi.
    "resources": {"requests": {"cpu": "0.5", "memory": "1024Mi"}},
}


@pytest.fixture
def web(cluster):
    cluster.create(APP, "web", spec=SPEC)
    return cluster.ready(APP, "web")


@pytest.mark.engine
def test_deleted_children_come_back(cluster, web):
    for api in (SERVICE, INGRESS, DEPLOYMENT):
        before = uid(cluster.get(api, "web"))

        cluster.delete(api, "web")

        assert uid(until(lambda api=api: cluster.get(api, "web"))) != before
        cluster.ready(APP, "web")


@pytest.mark.parametrize(
    ("api", "operation"),
    [
        (DEPLOYMENT, {"op": "replace", "path": f"{CONTAINER}/image", "value": "rogue:1"}),
        (DEPLOYMENT, {"op": "replace", "path": "/spec/replicas", "value": 3}),
        (DEPLOYMENT, {"op": "remove", "path": f"{CONTAINER}/env"}),
        (
            DEPLOYMENT,
            {"op": "replace", "path": f"{CONTAINER}/readinessProbe", "value": {"tcpSocket": {"port": 1}}},
        ),
        (SERVICE, {"op": "replace", "path": "/spec/ports/0/port", "value": 81}),
        (SERVICE, {"op": "remove", "path": "/metadata/labels"}),
        (SERVICE, {"op": "remove", "path": "/metadata/ownerReferences"}),
        (INGRESS, {"op": "replace", "path": "/spec/rules/0/host", "value": "rogue.example.com"}),
    ],
    ids=["image", "replicas", "variable", "probe-handler", "port-number", "labels", "owner", "host"],
)
def test_an_edit_to_a_field_of_ours_is_undone_in_place(cluster, daemon, web, api, operation):
    def essence():
        live = cluster.get(api, "web")
        metadata = live["metadata"]
        return uid(live), live["spec"], metadata.get("labels"), metadata.get("ownerReferences")

    before = essence()

    cluster.kubectl("patch", api.plural, "web", "--type=json", "--patch", json.dumps([operation]))

    until(lambda: any(event["reason"] == "Repaired" for event in cluster.events("web")))
    cluster.ready(APP, "web")
    assert essence() == before
    assert daemon.runs_in(cluster) == 2


def test_a_clashing_hand_edit_does_not_stall_a_later_spec_edit(cluster, web):
    swap = {"op": "replace", "path": f"{CONTAINER}/readinessProbe", "value": {"tcpSocket": {"port": 1}}}
    cluster.annotate(APP, "web", {"upkeep.dev/paused": "true"})
    cluster.kubectl("patch", "deployment", "web", "--type=json", "--patch", json.dumps([swap]))

    cluster.patch(APP, "web", metadata={"annotations": None}, spec={"image": "web:2"})

    cluster.ready(APP, "web")
    assert "tcpSocket" not in container(cluster.get(DEPLOYMENT, "web"))["readinessProbe"]


@pytest.mark.engine
def test_what_others_add_is_no_drift_and_survives_an_edit(cluster, daemon, web):
    cluster.kubectl("set", "env", "deployment/web", "INJECTED=1")
    cluster.kubectl("rollout", "restart", "deployment/web")
    cluster.annotate(SERVICE, "web", {"example.com/note": "mine"})
    cluster.kubectl("rollout", "status", "deployment/web")

    cluster.patch(APP, "web", spec={"image": "web:2"})

    cluster.ready(APP, "web")
    assert [variable["name"] for variable in container(cluster.get(DEPLOYMENT, "web"))["env"]] == [
        "MODE",
        "INJECTED",
    ]
    assert daemon.runs_in(cluster) == 2


def test_a_foreign_object_of_the_same_name_is_reported_and_never_touched(cluster, daemon):
    foreign = cluster.create(SERVICE, "web", spec={"ports": [{"port": 5432}]})

    cluster.create(APP, "web", spec=WEB)

    cluster.when(APP, "web", "Stalled", "Conflict", "Service/web already exists and was not made by upkeep")
    cluster.delete(APP, "web")
    cluster.gone(APP, "web")
    assert version(cluster.get(SERVICE, "web")) == version(foreign)
    assert daemon.runs_in(cluster) == 0


def test_a_conflict_ends_when_the_foreign_object_goes(cluster):
    cluster.create(SERVICE, "web", spec={"ports": [{"port": 5432}]})
    cluster.create(APP, "web", spec=WEB)
    cluster.when(APP, "web", "Stalled", "Conflict")

    cluster.delete(SERVICE, "web")

    cluster.ready(APP, "web")


@pytest.mark.parametrize("ending", ["delete", "edit"])
@pytest.mark.engine
def test_a_foreign_object_put_in_a_childs_place_outlives_that_child(cluster, web, ending):
    cluster.annotate(APP, "web", {"upkeep.dev/paused": "true"})
    cluster.delete(SERVICE, "web")
    foreign = cluster.create(SERVICE, "web", spec={"ports": [{"port": 5432}]})

    if ending == "delete":
        cluster.delete(APP, "web")
        cluster.gone(APP, "web")
    else:
        resumed = {"annotations": None}
        cluster.patch(APP, "web", metadata=resumed, spec={"ports": None, "hostname": None})
        cluster.ready(APP, "web")

    assert version(cluster.get(SERVICE, "web")) == version(foreign)


def test_someones_renamed_copy_of_a_child_is_not_swept(cluster, web):
    original = cluster.get(INGRESS, "web")
    marks = without(original["metadata"], ["name", "uid", "resourceVersion", "managedFields"])
    copy = cluster.create(INGRESS, "copy", metadata=marks, spec=original["spec"])

    cluster.patch(APP, "web", spec={"hostname": None})

    cluster.ready(APP, "web")
    assert [uid(ingress) for ingress in cluster.select(INGRESS)] == [uid(copy)]
