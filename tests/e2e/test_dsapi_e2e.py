"""A stand-in image, for the fields that the example leaves out. `make e2e-dolphinscheduler` runs the real servers."""

import urllib3

from tests.components.dsapi.dsapi_samples import DATASOURCE, DS, SCHEDULER
from upkeep.components.workloads.volumes import claim_spec
from upkeep.kube.types import CLAIM, POD

HEALTH = "/dolphinscheduler/actuator/health"
PASSWORD = "p$(DATABASE)$$ 'x\""
URL = "jdbc:postgresql://db:5432/ds?options=$$-$(SPRING_DATASOURCE_DRIVER_CLASS_NAME)"


def test_the_pod_gets_its_datasource_verbatim_its_own_log_folder_and_its_node_port(cluster, node):
    pages = {f"/www{HEALTH}/liveness": "UP", f"/www{HEALTH}/readiness": "UP"}
    # The startup probe would set the admin's password.
    node.image(
        "scheduler-api", files=pages | {"/bin/bash": "#!/bin/sh\n"}, cmd=["httpd", "-f", "-p", "12345", "-h", "/www"]
    )
    cluster.create(CLAIM, "logs", spec=claim_spec("1Gi", None, "ReadWriteMany"))
    spec = SCHEDULER | {
        "repository": "localhost/scheduler-api",
        "version": "1",
        "node_port": 30345,
        "log_pvc_name": "logs",
        # The wait needs Java.
        "wait_for_dependencies": False,
        "datasource": DATASOURCE | {"url": URL, "password": PASSWORD},
    }

    cluster.create(DS, "ds", spec=spec)

    cluster.ready(DS, "ds")
    (pod,) = (pod["metadata"]["name"] for pod in cluster.select(POD, "app=ds-api"))
    environment = cluster.kubectl("exec", pod, "--", "cat", "/proc/1/environ").stdout.split("\0")
    assert {f"SPRING_DATASOURCE_URL={URL}", f"SPRING_DATASOURCE_PASSWORD={PASSWORD}"} <= set(environment)
    mounts = cluster.kubectl("exec", pod, "--", "cat", "/proc/1/mountinfo").stdout
    assert f"/{pod} /opt/dolphinscheduler/logs " in mounts
    address = f"http://{node.ip}:30345{HEALTH}/readiness"
    assert urllib3.request("GET", address, retries=urllib3.Retry(8, backoff_factor=0.1)).data == b"UP"
