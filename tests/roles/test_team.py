"""A team keeps dev and prod in git."""

import base64
import json

import pytest

from tests.support.cluster import Cluster, container
from tests.support.shell import Shell
from upkeep.kube.types import CLAIM, CRD, DEPLOYMENT, SECRET, STATEFUL_SET

pytestmark = pytest.mark.slow

PASSWORD = "correct-horse-battery"


def test_one_edit_reaches_both_environments_and_only_prod_has_the_secret(own_sandbox, tmp_path):
    dev, prod = (Cluster(own_sandbox.kubeconfig, name) for name in ("dev", "prod"))
    shell = Shell(tmp_path, KUBECONFIG=own_sandbox.kubeconfig)
    shell.start_project()
    shell.run("git init --quiet; pulumi stack init dev; pulumi up --yes --skip-preview; pulumi stack init prod")

    assert "config has no schedulerPassword" in shell.run("pulumi preview")
    refused = shell.run("pulumi up --yes --skip-preview", check=False)
    assert "stacks/prod/environment.yaml:20: DSApi/scheduler: spec.datasource.password: the stack's config" in refused
    assert prod.select(DEPLOYMENT) == []

    shell.run(f"pulumi config set --secret schedulerPassword {PASSWORD}; sed -i s/:1.27/:1.28/ stacks/base/web.yaml")
    shown = shell.run("for stack in dev prod; do pulumi up --yes --skip-preview --diff --stack $stack; done")

    for cluster in (dev, prod):
        assert container(cluster.get(DEPLOYMENT, "web"))["image"].endswith(":1.28")
    assert [len(cluster.select(STATEFUL_SET)) for cluster in (dev, prod)] == [1, 0]
    outputs = json.loads(shell.run("pulumi stack output --json --stack prod"))
    assert outputs["AppService/prod/web"]["url"] == "https://www.example.com"
    encoded = prod.get(SECRET, "ds-api-datasource")["data"]["password"]
    assert base64.b64decode(encoded).decode() == PASSWORD
    written = shown + "".join(file.read_text() for file in shell.folder.rglob("*") if file.suffix in (".json", ".yaml"))
    assert PASSWORD not in written
    assert encoded not in written
    tracked = shell.run("git add --all; git ls-files").split()
    assert "stacks/Pulumi.prod.yaml" in tracked
    assert [name for name in tracked if name.startswith(".pulumi")] == [".pulumi/.gitignore"]

    shell.run("pulumi preview --expect-no-changes --stack prod; pulumi destroy --yes --skip-preview --stack prod")

    assert prod.select(DEPLOYMENT) == []
    assert {claim["metadata"]["name"] for claim in prod.select(CLAIM)} == {"factorio", "podinfo-mirror"}
    assert dev.get(DEPLOYMENT, "web")


def test_an_environment_installs_the_operator(own_sandbox, tmp_path):
    system = Cluster(own_sandbox.kubeconfig, "upkeep-system")
    shell = Shell(tmp_path, KUBECONFIG=own_sandbox.kubeconfig)
    shell.start_project()
    spec = {"include": [], "operator": {"kinds": ["AppService"], "image": {"fromConfig": "image"}}}
    manifest = {"apiVersion": "upkeep.dev/v1", "kind": "Environment", "spec": spec}
    (shell.folder / "stacks" / "platform").mkdir()
    (shell.folder / "stacks" / "platform" / "environment.json").write_text(json.dumps(manifest))

    shell.run("pulumi stack init platform; pulumi config set --secret image upkeep:7; pulumi up --yes --skip-preview")

    assert container(system.get(DEPLOYMENT, "upkeep"))["image"] == "upkeep:7"
    assert [crd["spec"]["names"]["kind"] for crd in system.select(CRD)] == ["AppService"]
