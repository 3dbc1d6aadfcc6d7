import base64
import gzip
import json
import os
import subprocess

import pytest

from tests.support.cluster import Cluster, uid
from tests.support.samples import APP, WEB
from upkeep.kube.types import SECRET
from upkeep.sandbox.programs import pulumi_cli


@pytest.mark.engine
def test_the_state_was_written_by_the_cli_under_test(cluster):
    """Otherwise a CLI that upkeep passes over for its own would pass every test."""
    expected = os.environ.get("EXPECTED_PULUMI") or subprocess.check_output([pulumi_cli(), "version"], text=True)
    cluster.create(APP, "web", spec=WEB)

    state = Cluster(cluster.kubeconfig, "upkeep-system").get(SECRET, f"upkeep-state-{uid(cluster.ready(APP, 'web'))}")

    checkpoint = json.loads(gzip.decompress(base64.b64decode(state["data"]["checkpoint"])))
    assert checkpoint["checkpoint"]["latest"]["manifest"]["version"].lstrip("v") == expected.strip().lstrip("v")
