"""The URNs that are in users' state. To Pulumi, a changed one is an order to delete the object under the old one."""

import json
import shutil

import pytest
import yaml

from tests.release.apps import INPUTS, SETTINGS, apps
from tests.release.goldens import assert_golden
from tests.support.pulumi_cli import Project

pytestmark = pytest.mark.engine

OWN_PROGRAM = """\
import json
from pathlib import Path

from upkeep import components

components.Operator("operator", components.OperatorSpec())
for name, app in json.loads(Path("apps.json").read_text()).items():
    getattr(components, app["kind"])(name, app["spec"], namespace=app["metadata"].get("namespace", "default"))
"""


def test_the_urns_of_a_folder_are_as_pinned(own_sandbox, tmp_path):
    project = Project(tmp_path, own_sandbox.kubeconfig, stack="pinned")
    folder = shutil.copytree(INPUTS, project.folder / "stacks" / "pinned", ignore=lambda *_: ["refused.yaml"])
    environment = {"apiVersion": "upkeep.dev/v1", "kind": "Environment", "spec": {"operator": {}}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "full"}}
    (folder / "environment.yaml").write_text(yaml.safe_dump_all([environment, namespace]))
    for key, value in yaml.safe_load(SETTINGS.read_text())["browser_middleware"]["middleware"].items():
        project.pulumi("config", "set", "--path", f"settings.browser_middleware.middleware.{key}", value)

    assert_golden("folder", {"urns.txt": urns(project)})


def test_the_urns_of_a_users_own_program_are_as_pinned(own_sandbox, tmp_path):
    project = Project(tmp_path, own_sandbox.kubeconfig, stack="pinned")
    chosen = {name: app for name, app in apps().items() if name.endswith(("-minimal", "-full"))}
    (project.folder / "apps.json").write_text(json.dumps(chosen))
    (project.folder / "__main__.py").write_text(OWN_PROGRAM)

    assert_golden("own-program", {"urns.txt": urns(project)})


def urns(project):
    """Each URN of a first preview, with the hash that the engine was given for it, if any."""
    lines = []
    for step in json.loads(project.pulumi("preview", "--json").stdout)["steps"]:
        annotations = step["newState"].get("inputs", {}).get("metadata", {}).get("annotations", {})
        lines.append(f"{step['urn']} {annotations.get('upkeep.dev/rendering', '')}".rstrip() + "\n")
    return "".join(sorted(lines))
