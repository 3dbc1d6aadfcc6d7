"""Stand-in images: they prove what the pods are given, not what DolphinScheduler does with it."""

import re

import urllib3

from tests.components.dsapi.dsapi_samples import DATASOURCE, DS, SCHEDULER
from tests.support.samples import CHECKOUT
from tests.support.waiting import until
from upkeep.components.workloads.volumes import claim_spec
from upkeep.kube.types import CLAIM, DEPLOYMENT, POD, SERVICE

HEALTH = "/www/dolphinscheduler/actuator/health"
PASSWORD = "p$(DATABASE)$$ 'x\""
URL = "jdbc:postgresql://db:5432/ds?options=$$-$(SPRING_DATASOURCE_DRIVER_CLASS_NAME)"
# The test decides when the upgrade ends.
UPGRADE = "#!/bin/sh\nuntil [ -e /tmp/finish ]; do sleep 0.1; done\n"


def environment_of(cluster, pod):
    """Less what the runtime and the kubelet give every container."""
    entries = cluster.kubectl("exec", pod, "--", "cat", "/proc/1/environ").stdout.split("\0")
    ambient = re.compile(r"(PATH|HOME|HOSTNAME|KUBERNETES_\w+|DS_API_SERVICE_\w+)=")
    return dict(entry.split("=", 1) for entry in entries if entry and not ambient.match(entry))


def running_pod(cluster, selector):
    pods = until(lambda: [pod for pod in cluster.select(POD, selector) if pod["status"]["phase"] == "Running"])
    return pods[0]["metadata"]["name"]


def test_the_pod_gets_exactly_the_documented_environment_after_the_schema_job(cluster, node):
    node.image("scheduler-tools", files={"/tools/bin/upgrade-schema.sh": UPGRADE}, entrypoint=["sh"])
    pages = {f"{HEALTH}/liveness": "UP", f"{HEALTH}/readiness": "UP"}
    node.image("scheduler-api", files=pages, cmd=["httpd", "-f", "-p", "12345", "-h", "/www"])
    cluster.create(CLAIM, "logs", spec=claim_spec("1Gi", None, "ReadWriteMany"))
    spec = SCHEDULER | {
        "repository": "localhost/scheduler-api",
        "version": "1",
        "node_port": 30345,
        "log_pvc_name": "logs",
        "schema_job": {},
        "datasource": DATASOURCE | {"url": URL, "password": PASSWORD},
    }

    cluster.create(DS, "ds", spec=spec)

    upgrade = running_pod(cluster, "app=ds-api-schema")
    cluster.when(DS, "ds", "Reconciling", "UpgradingSchema")
    assert cluster.get(DEPLOYMENT, "ds-api-deployment") is None
    given_to_job = environment_of(cluster, upgrade)
    cluster.kubectl("exec", upgrade, "--", "touch", "/tmp/finish", check=False)

    assert cluster.ready(DS, "ds")["status"]["phase"] == "Running"
    api = running_pod(cluster, "app=ds-api")
    expected = {
        "REGISTRY_ZOOKEEPER_CONNECT_STRING": "zk:2181",
        "SPRING_DATASOURCE_DRIVER_CLASS_NAME": "org.postgresql.Driver",
        "SPRING_DATASOURCE_URL": URL,
        "SPRING_DATASOURCE_USERNAME": "ds",
        "SPRING_DATASOURCE_PASSWORD": PASSWORD,
        "DATABASE": "postgresql",
        "SPRING_PROFILES_ACTIVE": "postgresql",
        "POD_NAME": api,
    }
    assert environment_of(cluster, api) == expected
    assert given_to_job == expected | {"POD_NAME": upgrade}
    table = (CHECKOUT / "docs/dsapi.md").read_text().split("## Environment")[1].split("##")[0]
    assert set(re.findall(r"`([A-Z_]+)`", table)) == expected.keys()
    assert (
        f"/{api} /opt/dolphinscheduler/logs " in cluster.kubectl("exec", api, "--", "cat", "/proc/1/mountinfo").stdout
    )
    (port,) = cluster.get(SERVICE, "ds-api-service")["spec"]["ports"]
    address = f"http://{node.ip}:{port['nodePort']}{HEALTH.removeprefix('/www')}/readiness"
    assert urllib3.request("GET", address, retries=urllib3.Retry(8, backoff_factor=0.1)).data == b"UP"
