import pytest

from tests.support.apps import manifest, title
from tests.support.cluster import uid
from tests.support.pulumi_cli import Project
from tests.support.waiting import until
from upkeep.kube.types import JOB

pytestmark = [pytest.mark.slow, pytest.mark.engine]


def test_a_config_secret_shows_in_no_output_and_no_reason_and_renames_no_child(own_cluster, tmp_path):
    def scheduler(password):
        return manifest("DSApi", own_cluster.namespace, changes={"schema_job": {}, "datasource.password": password})

    def web(**changes):
        return manifest("AppService", own_cluster.namespace, changes=changes)

    project = Project(tmp_path, own_cluster.kubeconfig)
    secrets = {"password": "hunter2-hunter2", "host": "hidden.example.com", "image": "hidden-app:sandbox-pull-error"}
    project.pulumi("config", "set-all", *(f"--secret={key}={value}" for key, value in secrets.items()))
    project.write_apps(scheduler(secrets["password"]))
    project.up()
    (job,) = own_cluster.select(JOB)

    project.write_apps(scheduler({"fromConfig": "password"}), web(hostname={"fromConfig": "host"}))
    said = project.up().stdout

    assert [uid(found) for found in own_cluster.select(JOB)] == [uid(job)]
    assert project.outputs()[title(web())] == "[secret]"
    assert "http://hidden.example.com" in project.pulumi("stack", "output", "--json", "--show-secrets").stdout
    said += project.pulumi("stack", "export").stdout

    # As in a fork's pull request.
    project.write_apps(scheduler({"fromConfig": "absent"}), web(hostname={"fromConfig": "absent"}))
    assert any(urn.endswith(f"Ingress::{own_cluster.namespace}/app") for _, urn in project.preview())

    project.write_apps(web(image={"fromConfig": "image"}))
    with project.running("up", "--yes", "--skip-preview") as (_, log):
        until(lambda: "cannot pull image [secret]" in log.read_text())

    assert [secret for secret in secrets.values() if secret in said + log.read_text()] == []
