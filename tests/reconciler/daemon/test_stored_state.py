import base64
import gzip
import json

import pytest

from tests.support.cluster import Cluster, container, uid, version
from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.kube.documents import dig
from upkeep.kube.types import DEPLOYMENT, INGRESS, SECRET, SERVICE

PAUSED = "upkeep.dev/paused"


@pytest.fixture
def states(cluster):
    return Cluster(cluster.kubeconfig, "upkeep-system")


@pytest.fixture
def state_name(cluster):
    cluster.create(APP, "web", spec=WEB | {"envs": [{"name": "OLD", "value": "1"}]})
    return f"upkeep-state-{uid(cluster.ready(APP, 'web'))}"


@pytest.mark.engine
def test_the_state_is_a_pulumi_checkpoint_with_stable_names(cluster, states, state_name):
    checkpoint = json.loads(gzip.decompress(base64.b64decode(states.get(SECRET, state_name)["data"]["checkpoint"])))

    urns = {entry["urn"].split("::", 2)[2] for entry in checkpoint["checkpoint"]["latest"]["resources"]}
    assert f"upkeep:index:AppService$kubernetes:apps/v1:Deployment::{cluster.namespace}/web" in urns
    assert "client-key" not in json.dumps(checkpoint)


@pytest.mark.engine
def test_lost_state_adopts_children_in_place_and_removes_what_is_no_longer_desired(cluster, states, state_name):
    service = cluster.get(SERVICE, "web")
    cluster.annotate(APP, "web", {PAUSED: "true"})

    states.delete(SECRET, state_name)
    cluster.patch(APP, "web", metadata={"annotations": None}, spec={"hostname": None, "envs": None})

    cluster.ready(APP, "web")
    assert version(cluster.get(SERVICE, "web")) == version(service)
    assert "env" not in container(cluster.get(DEPLOYMENT, "web"))
    assert cluster.get(INGRESS, "web") is None
    assert states.get(SECRET, state_name)


@pytest.mark.engine
def test_a_field_left_by_a_run_that_saved_no_state_is_removed(cluster, states, state_name):
    before = states.get(SECRET, state_name)
    cluster.patch(APP, "web", spec={"args": ["left-over"]})
    cluster.ready(APP, "web")
    cluster.annotate(APP, "web", {PAUSED: "true"})

    states.patch(SECRET, state_name, data=before["data"], metadata={"annotations": before["metadata"]["annotations"]})
    cluster.patch(APP, "web", metadata={"annotations": None}, spec={"args": None})

    cluster.ready(APP, "web")
    assert "args" not in container(cluster.get(DEPLOYMENT, "web"))


def test_unreadable_state_is_set_aside_and_rebuilt(cluster, states, state_name):
    garbage = base64.b64encode(b"garbage").decode()

    states.patch(SECRET, state_name, data={"checkpoint": garbage})
    cluster.patch(APP, "web", spec={"size": 2})

    assert cluster.ready(APP, "web")["status"]["availableReplicas"] == 2
    assert states.get(SECRET, f"{state_name}-unreadable")["data"]["checkpoint"] == garbage
    cluster.delete(APP, "web")
    until(lambda: states.get(SECRET, f"{state_name}-unreadable") is None)


def test_damage_of_any_sort_is_mended_with_no_edit_and_no_child_changes(cluster, states, state_name, daemon):
    def notes(**changes):
        return {"metadata": {"annotations": {f"upkeep.dev/{key.replace('_', '-')}": changes[key] for key in changes}}}

    damages = [
        {"metadata": {"labels": None}},
        {"metadata": {"labels": {"upkeep.dev/state-of": "other"}}},
        {"metadata": {"annotations": None}, "data": {"checkpoint": None, "other": "AAAA"}},
        notes(subject=f"AppService/{cluster.namespace}/other"),
        notes(key_id="0123456789ab"),
        notes(refusal="made up"),
        notes(format="9" * 5000, key_id="é", seal="é", unfinished="=") | {"immutable": True},
    ]
    good, service = states.get(SECRET, state_name), cluster.get(SERVICE, "web")

    def is_mended():
        state = states.get(SECRET, state_name)
        assert dig(state, "metadata", "labels") == good["metadata"]["labels"], damage
        assert lasting(state) == lasting(good), damage
        return state["data"].keys() == {"checkpoint", "last-run"} and not state.get("immutable")

    for damage in damages:
        states.patch(SECRET, state_name, **damage)
        until(is_mended)

    cluster.ready(APP, "web")
    assert version(cluster.get(SERVICE, "web")) == version(service)
    assert "Traceback" not in daemon.log


def lasting(state):
    """The annotations that two runs over one spec have in common."""
    return dig(state, "metadata", "annotations", default={}) | {"upkeep.dev/checksum": "", "upkeep.dev/seal": ""}


@pytest.mark.parametrize(
    ("annotations", "reason"),
    [
        ({"upkeep.dev/format": "2"}, "StateTooNew"),
        ({"upkeep.dev/key-id": "0123456789ab", "upkeep.dev/seal": "0" * 64}, "WrongKey"),
    ],
)
def test_state_of_a_later_release_or_another_key_is_left_untouched(cluster, states, state_name, annotations, reason):
    theirs = states.annotate(SECRET, state_name, annotations)
    cluster.when(APP, "web", "Stalled", reason, state_name)

    cluster.patch(APP, "web", spec={"size": 2})

    cluster.when(APP, "web", "Stalled", reason, state_name)
    assert version(states.get(SECRET, state_name)) == version(theirs)
    assert cluster.get(DEPLOYMENT, "web")["spec"]["replicas"] == 1


def test_state_of_a_later_release_outlives_its_object(cluster, states, state_name, daemon):
    theirs = states.annotate(SECRET, state_name, {"upkeep.dev/format": "2"})
    cluster.delete(APP, "web")
    cluster.when(APP, "web", "Stalled", "StateTooNew")

    cluster.patch(APP, "web", metadata={"finalizers": None})

    until(lambda: f"{cluster.namespace}/web: cannot remove the state" in daemon.log)
    assert version(states.get(SECRET, state_name)) == version(theirs)
    states.delete(SECRET, state_name)
