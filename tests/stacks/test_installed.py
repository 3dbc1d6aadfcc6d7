"""upkeep as pip installs it, with no checkout in sight."""

import psutil
import pytest

from tests.support.cluster import Cluster
from tests.support.shell import Shell
from tests.support.wheel import install
from upkeep.components.registry import KINDS
from upkeep.kube.types import DEPLOYMENT
from upkeep.sandbox.cluster import Sandbox

pytestmark = pytest.mark.slow

IN_THEIR_OWN_EXAMPLE = {"DSMaster", "DSWorker", "DSAlert"}


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    return install(tmp_path_factory.mktemp(request.param), request.param)


def test_the_demo_runs_and_leaves_nothing(installed, tmp_path):
    (scratch := tmp_path / "tmp").mkdir()

    shown = Shell(tmp_path, installed[0], TMPDIR=scratch).run("upkeep demo")

    rows = [line.split() for line in shown.splitlines()]
    assert {row[0].partition("/")[0] for row in rows if row[1:2] == ["True"]} == set(KINDS) - IN_THEIR_OWN_EXAMPLE
    assert "http://web.dev.example.com" in shown
    assert "simulated" in shown
    assert list(scratch.iterdir()) == []
    commands = (" ".join(process.info["cmdline"] or []) for process in psutil.process_iter(["cmdline"]))
    assert [command for command in commands if str(tmp_path) in command or str(installed[0]) in command] == []


def test_a_new_project_comes_up(installed, tmp_path):
    scripts, origin = installed
    with Sandbox(tmp_path / "sandbox") as sandbox:
        shell = Shell(tmp_path, scripts, KUBECONFIG=sandbox.kubeconfig)
        shell.start_project()

        shell.run("pulumi stack init dev; pulumi up --yes --skip-preview")

        assert Cluster(sandbox.kubeconfig, "dev").get(DEPLOYMENT, "web")["status"]["availableReplicas"] == 2
    assert shell.run("python3 -c 'import upkeep.stacks as s; print(s.__file__)'").startswith(str(scripts.parent))
    assert (shell.folder / "requirements.txt").read_text().endswith(f"upkeep @ {origin}\n")
