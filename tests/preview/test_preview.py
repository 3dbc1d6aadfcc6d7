import json

import pytest

from tests.preview.repositories import commit, git
from tests.support.apps import manifest
from tests.support.pulumi_cli import Project
from tests.support.samples import APP, WEB

pytestmark = pytest.mark.engine

PROGRAM = """
import os
import pulumi
import pulumi_kubernetes as k8s
from upkeep.components import AppService

edited = "EDITED" in os.environ
k8s.Provider("spare", kubeconfig=f"{{kind: Config}} # hunter2 {edited}")
claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
claim["storageClassName"] = "fast" if edited else "slow"
for name, retained in (("replaced", False), ("spared", True)):
    k8s.core.v1.PersistentVolumeClaim(
        name,
        metadata={"name": name, "annotations": {"pulumi.com/skipAwait": "true"}},
        spec=claim,
        opts=pulumi.ResourceOptions(retain_on_delete=retained),
    )
image = "shop:1"
if edited:
    image = k8s.core.v1.ConfigMap("build").id.apply(lambda known: f"shop:{known}")
else:
    k8s.core.v1.Namespace("team", metadata={"name": "team"})
AppService("shop", {"image": image, "size": 1})
"""


def web(**spec):
    return {"apiVersion": APP.api_version, "kind": APP.kind, "metadata": {"name": "web"}, "spec": WEB | spec}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, tmp_path / "no-kubeconfig")


@pytest.mark.slow
def test_a_users_own_program_is_guarded_too(own_sandbox, tmp_path):
    project = Project(tmp_path, own_sandbox.kubeconfig)
    (project.folder / "__main__.py").write_text(PROGRAM)
    project.up()

    done = project.run("upkeep", "preview", "-o", "json", EDITED="1", KUBECONFIG=tmp_path / "none")

    assert done.returncode == 1, done.stderr
    report = json.loads(done.stdout)
    assert [(volume["name"], volume["action"]) for volume in report["volumes"]] == [
        ("Namespace/team", "delete"),
        ("default/replaced", "replace"),
    ]
    shop, others = report["apps"]
    assert (shop["app"], others["app"]) == ("AppService/shop", "")
    assert [(field["old"], field["new"]) for field in shop["changes"][0]["fields"]] == [("shop:1", "[unknown]")]
    assert {"path": "kubeconfig", "old": "[secret]", "new": "[secret]"} in others["changes"][-1]["fields"]
    assert "hunter2" not in done.stdout


def test_without_the_passphrase_it_compares_with_the_base_branch(project):
    hidden = {"fromConfig": "host"}
    project.write_apps(web(hostname=hidden, size=1), manifest("ServerManager", "default", "world"))
    project.pulumi("config", "set", "--secret", "host", "hidden.example.com")
    commit(project.folder)
    git(project.folder, "switch", "--create", "change")
    project.write_apps(web(hostname=hidden, size=2))
    commit(project.folder)

    done = project.run("upkeep", "preview", "stacks", "-o", "json", PULUMI_CONFIG_PASSPHRASE="", GITHUB_BASE_REF=None)

    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["comparedWith"], report["base"]) == ("revision", "main")
    (edit,), game = (app["changes"] for app in report["apps"])
    assert edit["fields"] == [{"path": "spec.replicas", "old": 1, "new": 2}]
    actions = {change["kind"]: change["action"] for change in game}
    assert actions == {"PersistentVolumeClaim": "retain", "Pod": "delete", "Service": "delete"}
    assert git(project.folder, "status", "--porcelain") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--stack=dev"], {"PULUMI_CONFIG_PASSPHRASE": "wrong"}, "incorrect passphrase"),
        (["--stack=prod", "--require-state"], {}, "the backend has no stack prod"),
        (["--stack=prod"], {}, "Nor is there a base branch"),
        (["--fail-on-change"], {"PULUMI_BACKEND_URL": "https://127.0.0.1:1", "PULUMI_ACCESS_TOKEN": ""}, "logged in"),
        (["--stack=dev", "--drift"], {"PULUMI_CONFIG_PASSPHRASE": None}, "PULUMI_CONFIG_PASSPHRASE is not set"),
    ],
)
def test_state_that_was_meant_to_be_there_is_not_done_without(project, arguments, env, cause):
    done = project.run("upkeep", "preview", *arguments, **env)

    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


@pytest.mark.slow
def test_a_mistake_has_its_file_line_and_cause(project):
    project.write_apps(web(sise=2))
    in_manifest = project.run("upkeep", "preview", "--stack=dev", "-o", "json")
    (project.folder / "__main__.py").write_text(
        "from upkeep.components import AppService\nAppService('a', {'size': 1})"
    )
    in_program = project.run("upkeep", "preview", "--stack=dev")
    nowhere = project.run("upkeep", "preview", "..")

    assert (in_manifest.returncode, in_program.returncode, nowhere.returncode) == (2, 2, 2)
    report = json.loads(in_manifest.stdout)
    assert report["errors"] == ["stacks/dev/apps.json:1: AppService/web: spec.sise: unknown field; did you mean size?"]
    assert report["comparedWith"] is None
    assert in_program.stderr.endswith("error: __main__.py:2: spec.image: is required\n")
    assert "there is no Pulumi.yaml" in nowhere.stderr
