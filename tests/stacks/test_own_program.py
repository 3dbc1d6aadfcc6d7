from base64 import b64decode

import pytest

from tests.support.cluster import Cluster, container
from tests.support.pulumi_cli import Project
from tests.support.samples import CHECKOUT
from upkeep.kube.types import DEPLOYMENT, POD, SECRET, SERVICE, STATEFUL_SET

PASSWORD = "hunter2-hunter2"


def variables(workload):
    return {variable["name"]: variable.get("value") for variable in container(workload)["env"]}


@pytest.mark.engine
def test_the_example_feeds_outputs_to_every_kind_beside_its_own_components(own_sandbox, tmp_path):
    project = Project(tmp_path, own_sandbox.kubeconfig, source=CHECKOUT / "examples" / "own-program")
    project.pulumi("config", "set-all", f"--secret=databasePassword={PASSWORD}", "--plaintext=sshKey=a key")

    assert any(urn.endswith("Ingress::portal") for _, urn in project.preview())
    project.up()

    outputs = project.outputs()
    team = Cluster(own_sandbox.kubeconfig, outputs["namespace"])
    services = {service["metadata"]["name"]: service["spec"] for service in team.select(SERVICE)}
    (database,) = (name for name in services if name.startswith("jobs-"))
    portal, scheduler = (variables(team.get(DEPLOYMENT, name)) for name in ("portal", "ds-api-deployment"))
    game_host = team.get(POD, "factorio")["status"]["hostIP"]
    assert outputs["portal"] == f"http://{team.namespace}.example.com"
    assert outputs["sshPort"] == services["studio"]["ports"][0]["nodePort"]
    assert portal["GAME_ADDRESS"] == f"{game_host}:{services['factorio']['ports'][0]['nodePort']}"
    assert portal["SCHEDULER_URL"].endswith(":12345/dolphinscheduler/ui")
    assert scheduler["SPRING_DATASOURCE_URL"] == f"jdbc:postgresql://{database}:5432/jobs"
    assert variables(team.get(STATEFUL_SET, "studio"))["CHARTS_URL"] == f"http://podinfo-mirror.{team.namespace}.svc"

    stored = team.get(SECRET, "ds-api-datasource")["data"]["password"]
    state = project.pulumi("stack", "export").stdout
    assert b64decode(stored).decode() == PASSWORD
    assert PASSWORD not in state
    assert stored not in state
