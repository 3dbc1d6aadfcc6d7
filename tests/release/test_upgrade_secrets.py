"""The last release wrote secret variables in clear. They move into a Secret only when the pods restart anyway."""

import json
from base64 import b64decode

import pytest

from tests.release.installed import CURRENT
from tests.release.test_upgrade_static import use
from tests.support.apps import manifest
from tests.support.cluster import container
from tests.support.pulumi_cli import Project
from upkeep.kube.types import DEPLOYMENT, POD, SECRET

pytestmark = pytest.mark.slow


def test_a_secret_in_clear_moves_with_the_next_restart_and_no_sooner(release, own_cluster, tmp_path):
    project, namespace = Project(tmp_path, own_cluster.kubeconfig), own_cluster.namespace
    token, mode = ({"name": key.upper(), "value": {"fromConfig": key}} for key in ("token", "mode"))

    def write(size, image):
        project.write_apps(
            manifest("AppService", namespace, "scaled", {"hostname": None, "envs": [token], "size": size}),
            manifest(
                "AppService", namespace, "edited", {"hostname": None, "envs": [token, mode], "size": 1, "image": image}
            ),
            manifest("ServerManager", namespace, "game", {"server.env": [token], "server.ports": None}),
            manifest("ServerManager", namespace, "open", {"server.env": [mode], "server.ports": None}),
        )

    def pods():
        return set().union(*map(own_cluster.pod_uids, ("app=scaled", "server")))

    def preview():
        return project.run("upkeep", "preview", "--stack=dev", KUBECONFIG=tmp_path / "none").stdout

    project.pulumi("config", "set-all", "--secret=token=hunter2$$", "--plaintext=mode=live")
    write(1, "web:1")
    use(project, release)
    project.up()
    before = pods()

    use(project, CURRENT)
    write(2, "web:2")
    said = project.up().stdout

    assert before < pods()
    assert preview().startswith("No changes")
    assert f"AppService/{namespace}/scaled: TOKEN stands in clear" in said
    assert f"ServerManager/{namespace}/game: TOKEN stands in clear" in said
    assert container(own_cluster.get(POD, "game"))["env"] == [{"name": "TOKEN", "value": "hunter2$$"}]
    edited = own_cluster.get(DEPLOYMENT, "edited")
    assert "hunter2" not in json.dumps(edited)
    assert container(edited)["env"][1] == {"name": "MODE", "value": "live"}
    # The kubelet halves $$ in a value, and not in a Secret.
    assert b64decode(own_cluster.get(SECRET, "edited-appservice-env")["data"]["TOKEN"]) == b"hunter2$"
