import json

import jsonschema
import pytest
import yaml
from typer.testing import CliRunner

from tests.support.samples import CHECKOUT
from tests.support.shell import Shell
from upkeep.cli.main import app
from upkeep.kube.documents import replaced


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("init") / "Our apps: 2"
    assert CliRunner().invoke(app, ["init", str(folder)]).exit_code == 0
    return folder


def mistakes(project, manifest):
    schema = json.loads((project / "upkeep.schema.json").read_text())
    return [error.json_path for error in jsonschema.Draft7Validator(schema).iter_errors(manifest)]


@pytest.mark.engine
def test_a_new_project_passes_a_preview_with_no_account_and_no_cluster(tmp_path):
    shell = Shell(tmp_path)
    shell.start_project("Our apps: 2")

    shown = shell.run("pulumi stack init prod; pulumi preview")

    assert "upkeep:index:DSApi prod/scheduler create" in shown
    assert list((shell.folder / ".pulumi").rglob("prod.json"))


def test_each_example_points_an_editor_to_a_schema_that_takes_it(project):
    files = list(project.glob("stacks/*/*.yaml"))

    assert len(files) == 7
    for file in files:
        hint = file.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
        assert (file.parent / hint).read_text() == CliRunner().invoke(app, ["schema"]).stdout
        assert [mistakes(project, manifest) for manifest in yaml.safe_load_all(file.read_text())] in ([[]], [[], []])


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("spec.datasource.password", {"fromConfig": "password"}, []),
        ("spec.replicas", {"fromConfig": "replicas"}, ["$.spec.replicas"]),
        ("spec.version", 3.10, ["$.spec.version"]),
        ("spec.replica", 1, ["$.spec"]),
        ("metadata.namespce", "dev", ["$.metadata"]),
        ("apiVersion", "v1", ["$.apiVersion"]),
    ],
)
def test_the_schema_agrees_with_validation(project, path, value, expected):
    manifest = replaced(yaml.safe_load((project / "stacks/base/scheduler.yaml").read_text()), path, value)

    assert mistakes(project, manifest) == expected
    assert CliRunner().invoke(app, ["validate", "-"], input=json.dumps(manifest)).exit_code == 2 * len(expected)


def test_a_new_project_has_the_provider_settings_that_protect_data(project):
    ours, theirs = (yaml.safe_load((folder / "Pulumi.yaml").read_text()) for folder in (CHECKOUT, project))

    assert theirs["config"] == ours["config"]


def test_nothing_is_written_beside_a_file_that_would_be_overwritten(tmp_path):
    (tmp_path / "requirements.txt").write_text("mine")

    result = CliRunner().invoke(app, ["init", str(tmp_path)])

    assert "nothing was written" in str(result.exception)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("requirements.txt", "mine")]
