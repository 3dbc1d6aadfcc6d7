from base64 import b64decode

import pytest

from tests.support.apps import manifest
from tests.support.pulumi_cli import Project
from upkeep.kube.types import DEPLOYMENT, SECRET

pytestmark = pytest.mark.engine


def test_a_secret_url_reaches_the_mirror_only_through_secrets(cluster, tmp_path):
    project, name = Project(tmp_path, cluster.kubeconfig), cluster.namespace
    project.write_apps(manifest("Repo", name, name, {"url": {"fromConfig": "url"}}))
    project.pulumi("config", "set", "--secret", "url", "https://charts.example.com/hunter2?sig=hunter3")

    project.up()

    assert "hunter" not in str(cluster.get(DEPLOYMENT, f"{name}-mirror"))
    stored = {b64decode(value) for secret in cluster.select(SECRET) for value in secret["data"].values()}
    assert {b"https://charts.example.com/hunter2", b"sig=hunter3"} < stored
    assert "password" in cluster.get(SECRET, f"{name}-mirror-login")["data"]
