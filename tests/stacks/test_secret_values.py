import json
from base64 import b64decode

import pytest

from tests.support.apps import manifest
from tests.support.cluster import uid
from tests.support.pulumi_cli import Project
from upkeep.kube.documents import without
from upkeep.kube.types import DEPLOYMENT, JOB, SECRET

pytestmark = [pytest.mark.slow, pytest.mark.engine]

PROGRAM = """
import pulumi
import pulumi_kubernetes as k8s
from upkeep.components import AppService

config, namespace = pulumi.Config(), "{}"
data = dict(password=config.require_secret("password"))
k8s.core.v1.Secret("login", metadata=dict(name="login", namespace=namespace), string_data=data)
spec = dict(
    image="web:1",
    size=1,
    ports=[dict(port=80)],
    hostname="own.example.com",
    ingress=dict(tlsSecretName="absent"),
    envFrom=[dict(secretRef=dict(name="login"))],
    storage=dict(size=config.require("size"), mountPath="/data"),
)
AppService("web", spec, namespace=namespace)
"""


def test_a_config_secret_reaches_the_app_as_it_is_and_stands_nowhere_in_clear(own_cluster, tmp_path):
    def scheduler(password):
        return manifest("DSApi", own_cluster.namespace, changes={"schema_job": {}, "datasource.password": password})

    def web(**changes):
        return manifest("AppService", own_cluster.namespace, changes={"hostname": None} | changes)

    project = Project(tmp_path, own_cluster.kubeconfig)
    secrets = {"password": "hunter2-hunter2", "doubled": "pa$$word", "brackets": "x$(k9)y-generated"}
    project.pulumi("config", "set-all", *(f"--secret={key}={value}" for key, value in secrets.items()))
    project.write_apps(scheduler(secrets["password"]))
    project.up()
    (job,) = own_cluster.select(JOB)

    variables = [{"name": key, "value": {"fromConfig": key}} for key in ("doubled", "brackets")]
    project.write_apps(scheduler({"fromConfig": "password"}), web(envs=variables))
    said = project.up().stdout + project.pulumi("stack", "export").stdout + json.dumps(own_cluster.select(DEPLOYMENT))

    stored = own_cluster.get(SECRET, "app-appservice-env")["data"]
    assert {key: b64decode(value).decode() for key, value in stored.items()} == without(secrets, ["password"])
    assert [uid(found) for found in own_cluster.select(JOB)] == [uid(job)]

    # As in a fork's pull request.
    project.write_apps(scheduler({"fromConfig": "absent"}), web(hostname={"fromConfig": "absent"}))
    assert any(urn.endswith(f"Ingress::{own_cluster.namespace}/app") for _, urn in project.preview())

    project.write_apps(web(image={"fromConfig": "password"}))
    said += project.up(check=False).stdout
    assert "a secret would stand in clear at spec.template.spec.containers[0].image" in said
    assert [secret for secret in secrets.values() if secret in said] == []


def test_a_changed_secret_of_a_users_own_program_rolls_the_pods_and_warnings_show(own_cluster, tmp_path):
    def pods():
        return own_cluster.pod_uids("app=web")

    def status():
        return project.run("upkeep", "status", "-n", own_cluster.namespace, "-o", "json").stdout

    project = Project(tmp_path, own_cluster.kubeconfig)
    (project.folder / "__main__.py").write_text(PROGRAM.format(own_cluster.namespace))
    project.pulumi("config", "set-all", "--secret=password=hunter2-one", "--plaintext=size=2Gi")
    project.up()
    first = pods()
    assert project.preview() == []

    project.pulumi("config", "set-all", "--secret=password=hunter2-two", "--plaintext=size=1Gi")
    said = project.up().stdout

    assert first
    assert pods().isdisjoint(first)
    for warning in ("claim web keeps its size 2Gi, not 1Gi", "needs the TLS Secret absent"):
        assert said.count(warning) in (1, 2), said  # Pulumi repeats its diagnostics at the end.
        assert status().count(warning) == 1
