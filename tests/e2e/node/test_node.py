"""What the other end-to-end tests take for granted."""

import subprocess
from pathlib import Path

import pytest

from tests.support.waiting import until
from upkeep.kube.types import CLAIM, POD


def run(cluster, name, image, script, claim=None, **spec):
    """The output of a pod that runs a script to its end, with the claim at /data."""
    container = {"name": "main", "image": image, "imagePullPolicy": "Never", "command": ["sh", "-ec", script]}
    if claim:
        container["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
        spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]
    cluster.create(POD, name, spec={"containers": [container], "restartPolicy": "Never", **spec})
    until(lambda: cluster.get(POD, name)["status"]["phase"] in {"Succeeded", "Failed"})
    output = cluster.kubectl("logs", name).stdout
    assert cluster.get(POD, name)["status"]["phase"] == "Succeeded", output
    return output


def create_claim(cluster, mode="ReadWriteOnce"):
    cluster.create(CLAIM, "data", spec={"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}})
    until(lambda: cluster.get(CLAIM, "data")["status"]["phase"] == "Bound")


@pytest.mark.parametrize("mode", ["ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"])
def test_a_claim_keeps_what_its_fs_group_wrote(cluster, node, mode):
    image = node.image("nobody", user=65534)
    create_claim(cluster, mode)

    run(cluster, "writer", image, "echo kept > /data/file", "data", securityContext={"fsGroup": 2000})

    assert run(cluster, "reader", image, "stat -c %u:%g /data/file; cat /data/file", "data") == "65534:2000\nkept\n"


def test_a_claim_grows_and_takes_its_folder_with_it(cluster):
    create_claim(cluster)
    volume = cluster.get(CLAIM, "data")["spec"]["volumeName"]
    folder = Path(cluster.kubectl("get", "pv", volume, "--output=jsonpath={.spec.local.path}").stdout)
    assert folder.is_dir()

    cluster.patch(CLAIM, "data", spec={"resources": {"requests": {"storage": "2Gi"}}})
    until(lambda: cluster.get(CLAIM, "data")["status"]["capacity"] == {"storage": "2Gi"})
    cluster.delete(CLAIM, "data")

    until(lambda: not folder.exists())


def test_a_pod_reaches_the_api_by_name_with_its_token(cluster, node):
    script = """
        cd /var/run/secrets/kubernetes.io/serviceaccount
        curl -fsS --cacert ca.crt --oauth2-bearer "$(cat token)" https://kubernetes.default.svc/api
    """

    assert "APIVersions" in run(cluster, "client", node.image("curl", programs=["curl"]), script)


def test_an_image_holds_programs_folders_and_scripts(cluster, node, tmp_path):
    (tmp_path / "note").write_text("from a tree\n")
    (tmp_path / "link").symlink_to("note")
    files = {"/usr/local/bin/show": f"#!/usr/bin/env bash\ncat {tmp_path}/link /bytes", "/bytes": b"from bytes\n"}

    image = node.image("registry.example.test/some/image:v2", programs=["bash"], trees=[tmp_path], files=files)

    assert run(cluster, "show", image, "show") == "from a tree\nfrom bytes\n"


def test_no_route_leads_out(cluster, node):
    on_node = subprocess.run(["ip", "route"], check=True, capture_output=True, text=True).stdout
    in_pod = run(cluster, "routes", node.image("busybox"), "ip route")

    assert all(route.startswith("10.") for route in (on_node + in_pod).splitlines())
