import json
from base64 import b64decode

import pytest
import urllib3

from tests.e2e.test_operator_e2e import helm
from tests.support.daemon import Daemon
from tests.support.upstream import chart_archive
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import REPO
from upkeep.kube.types import SECRET


@pytest.fixture(scope="module")
def daemon(node, product_image):
    config = node.folder / "mirror.yaml"
    config.write_text(json.dumps({"mirror_image": product_image}))
    with Daemon(node, f"--config={config}", "--kind=Repo") as running:
        yield running


def test_a_private_mirror_whose_syncs_fail_says_so_and_still_serves_its_readers(cluster, node, daemon, tmp_path):
    upstream = tmp_path / "upstream"
    upstream.mkdir()
    (upstream / "hello-1.0.0.tgz").write_bytes(chart_archive("hello", "1.0.0"))
    helm(tmp_path, "repo", "index", upstream)
    node.spawn("private-charts", ["busybox", "httpd", "-f", "-p", f"{node.ip}:8880", "-h", upstream])
    mirror = {"namespace": cluster.namespace, "size": "1Gi"}
    cluster.create(REPO, "team", spec={"url": f"http://{node.ip}:8880?sig=hunter2", "syncPeriod": 2, "mirror": mirror})
    status = cluster.ready(REPO, "team", seconds=180)["status"]
    login = [
        f"--{key}={b64decode(value).decode()}"
        for key, value in cluster.get(SECRET, status["mirrorLoginSecret"])["data"].items()
    ]

    # The index lists a version that cannot be downloaded, so only the mirror fails.
    staged = tmp_path / "staged"
    staged.mkdir()
    (staged / "hello-2.0.0.tgz").write_bytes(chart_archive("hello", "2.0.0"))
    helm(tmp_path, "repo", "index", staged, "--merge", upstream / "index.yaml")
    (staged / "index.yaml").replace(upstream / "index.yaml")

    cluster.when(REPO, "team", "Reconciling", "MirrorNotSynced")
    until(lambda: helm(tmp_path, "repo", "add", "mirror", status["mirrorURL"], *login))
    assert "version: 1.0.0" in helm(tmp_path, "show", "chart", "mirror/hello")
    assert urllib3.request("GET", f"{status['mirrorURL']}/index.yaml").status == 401
    assert "hunter2" not in daemon.log + cluster.kubectl("logs", "deployment/team-mirror", "-c", "sync").stdout

    (staged / "hello-2.0.0.tgz").replace(upstream / "hello-2.0.0.tgz")
    cluster.ready(REPO, "team")
