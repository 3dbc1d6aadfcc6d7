import base64
import gzip
import json

import pytest

from tests.components.dsapi.dsapi_samples import DS
from tests.reconciler.state.stored import FILE, NAME, restore
from tests.reconciler.state.team import state_of
from tests.support.cluster import uid
from tests.support.daemon import Daemon
from upkeep.kube.types import DEPLOYMENT, SECRET, SERVICE

DOCUMENTS = json.loads(FILE.read_text())
(STATE,) = (document for document in DOCUMENTS.values() if "checkpoint" in document.get("data", {}))


def checkpoint(state):
    return gzip.decompress(base64.b64decode(state["data"]["checkpoint"])).decode()


def births(state):
    """When each entry was made. A rebuild would make them all anew."""
    return {
        entry["urn"]: entry["created"] for entry in json.loads(checkpoint(state))["checkpoint"]["latest"]["resources"]
    }


@pytest.mark.engine
def test_a_daemon_takes_up_a_stored_state_and_an_edit_updates_in_place(own_sandbox):
    cluster = restore(own_sandbox, DOCUMENTS)
    children = [(DEPLOYMENT, "ds-api-deployment"), (SERVICE, "ds-api-service"), (SECRET, "ds-api-datasource")]
    before = [uid(cluster.get(*child)) for child in children]

    with Daemon(own_sandbox) as daemon:
        cluster.patch(DS, NAME, spec={"replicas": 2})
        edited = cluster.ready(DS, NAME)

    assert cluster.get(*children[0])["spec"]["replicas"] == 2
    assert [uid(cluster.get(*child)) for child in children] == before
    assert checkpoint(state_of(cluster, edited)) != checkpoint(STATE)
    assert births(STATE).items() <= births(state_of(cluster, edited)).items()
    assert "damaged" not in daemon.log


def test_the_stored_state_has_an_encrypted_secret_and_no_path():
    assert "ciphertext" in checkpoint(STATE)
    assert [word for word in ("file://", "project://", "/tmp/", ".py") if word in checkpoint(STATE)] == []
