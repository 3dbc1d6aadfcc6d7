"""Someone runs kinds of their own, with upkeep installed from a wheel outside the checkout."""

import json

import pytest

from tests.support.cluster import Cluster, uid
from tests.support.daemon import Daemon
from tests.support.role import kubeconfig_of
from tests.support.samples import CHECKOUT
from tests.support.shell import Shell
from tests.support.waiting import until
from tests.support.wheel import install
from upkeep.kube.types import CLAIM, CONFIG_MAP, DEPLOYMENT, SERVICE, Api

pytestmark = pytest.mark.slow

EXAMPLE = CHECKOUT / "examples" / "own-kind"
STORE, ODD = Api("example.com", "v1", "Store", "stores"), Api("example.com", "v1", "Odd", "odds")
ODD_KIND = """
from datetime import datetime, timedelta
from upkeep.components import Desired, Kind, Model, Report, Status, k8s

class OddSpec(Model):
    keep: bool = False
    broken: bool = False

class OddStatus(Status):
    since: datetime | None = None

def render(app):
    if app.spec.broken:
        raise ValueError("not today")
    return Desired(
        [
            k8s.child(app, k8s.SERVICE, spec={"ports": [{"port": 80}]}),
            k8s.child(app, k8s.CONFIG_MAP, data={"year": str(app.now.year)}, retain=app.spec.keep),
            k8s.claim(app, size="1Gi", retain=app.spec.keep and app.live is not None),
            k8s.claim(app, size="1Gi", name=f"{app.name}-scratch"),
        ],
        requeue_after=timedelta(seconds=1),
    )

KIND = Kind(
    "example.com/v1", "Odd", spec=OddSpec, render=render, owns=[k8s.SERVICE, k8s.CONFIG_MAP, k8s.CLAIM],
    status=OddStatus,
    report=lambda app, live: Report(k8s.rollout(live), OddStatus(since=datetime(2030, 1, 1, tzinfo=app.now.tzinfo))),
)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with upkeep, a renamed copy of the example, a package with an entry point, and a broken module."""
    folder = tmp_path_factory.mktemp("home")
    install(folder)
    for name in ("cache.py", "cache.yaml"):
        (folder / name.replace("cache", "store")).write_text((EXAMPLE / name).read_text().replace("Cache", "Store"))
    (folder / "broken.py").write_text("import no_such_library")
    (packages,) = folder.glob("venv/lib/python*/site-packages")
    (packages / "odd.py").write_text(ODD_KIND)
    (about := packages / "odd-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: odd\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[upkeep.kinds]\nodd = odd:KIND\n")
    return folder


@pytest.fixture
def shell(home, own_sandbox, tmp_path):
    return Shell(tmp_path, home / "venv" / "bin", KUBECONFIG=own_sandbox.kubeconfig)


@pytest.fixture(scope="module")
def their_daemon(home, own_sandbox, tmp_path_factory):
    """It has only the permissions that `upkeep manifests` derives."""
    cluster, shell = Cluster(own_sandbox.kubeconfig), Shell(tmp_path_factory.mktemp("shell"), home / "venv" / "bin")
    flags = [f"--kind-module={home}/store.py", "--kind=Store", "--kind=Odd"]
    cluster.everywhere().kubectl(
        "apply", "-f", "-", stdin=shell.run(f"upkeep manifests --replicas=0 {' '.join(flags)}")
    )
    env = {
        "KUBECONFIG": str(kubeconfig_of(cluster, "upkeep-system", "upkeep")),
        "UPKEEP_KIND_MODULES": f"{home}/broken.py",
    }
    with Daemon(own_sandbox, *flags, env=env, python=home / "venv" / "bin" / "python") as running:
        yield running
        assert "broken.py: cannot import its kinds: ModuleNotFoundError" in running.log
        assert "Traceback" not in running.log
        assert "forbidden" not in running.log


def rests(daemon, cluster, api, name):
    """Whether further reconciles pass with no engine run."""
    runs, reconciles = daemon.runs_in(cluster), daemon.metric("controller_runtime_reconcile_total")
    for number in range(3):
        cluster.annotate(api, name, {"example.com/poke": str(number)})
        until(lambda number=number: daemon.metric("controller_runtime_reconcile_total") > reconciles + number)
    return daemon.runs_in(cluster) == runs


def test_the_example_becomes_ready_heals_rests_and_shows(their_daemon, own_cluster, shell, home):
    own_cluster.kubectl("apply", "-f", home / "store.yaml")
    own_cluster.ready(STORE, "sessions")

    own_cluster.delete(SERVICE, "sessions")
    until(lambda: own_cluster.get(SERVICE, "sessions"))
    own_cluster.ready(STORE, "sessions")

    assert own_cluster.get(DEPLOYMENT, "sessions")["status"]["availableReplicas"] == 1
    assert rests(their_daemon, own_cluster, STORE, "sessions")
    assert their_daemon.metric("upkeep_engine_runs_total", kind="Store") >= 2
    shown = shell.run(f"upkeep status --kind-module {home}/store.py -n {own_cluster.namespace}")
    assert f"Store/sessions True RolledOut sessions.{own_cluster.namespace}.svc:6379" in " ".join(shown.split())


def test_a_mistake_changes_no_child_and_retained_children_outlive_their_object(their_daemon, own_cluster, shell):
    own_cluster.create(ODD, "odd", spec={})
    own_cluster.ready(ODD, "odd")
    service = uid(own_cluster.get(SERVICE, "odd"))

    assert rests(their_daemon, own_cluster, ODD, "odd")
    assert "Odd/odd" in shell.run(f"upkeep status -n {own_cluster.namespace}")

    own_cluster.patch(ODD, "odd", spec={"broken": True})
    own_cluster.when(
        ODD, "odd", "Stalled", "KindError", "the kind Odd has a mistake: `render` raised ValueError at odd.py"
    )
    assert uid(own_cluster.get(SERVICE, "odd")) == service

    own_cluster.patch(ODD, "odd", spec={"broken": False, "keep": True})
    own_cluster.ready(ODD, "odd")
    own_cluster.annotate(ODD, "odd", {"upkeep.dev/delete-volumes": "true"})
    own_cluster.delete(ODD, "odd")
    for api, name in ((ODD, "odd"), (SERVICE, "odd"), (CLAIM, "odd-scratch")):
        own_cluster.gone(api, name)
    for api in (CLAIM, CONFIG_MAP):
        assert own_cluster.get(api, "odd")["metadata"].keys().isdisjoint({"ownerReferences", "deletionTimestamp"})


def test_the_example_works_in_a_preview_a_folder_and_a_program(own_cluster, shell, home):
    shell.start_project()
    shell.run(f"cp {home}/store.py .; rm stacks/dev/*; pulumi stack init dev")
    manifest = (
        (home / "store.yaml").read_text().replace("metadata:", f"metadata:\n  namespace: {own_cluster.namespace}")
    )
    (shell.folder / "stacks" / "dev" / "store.yaml").write_text(manifest)

    assert "+ create  Deployment/sessions" in shell.run("upkeep preview --kind-module store")

    (shell.folder / "__main__.py").write_text(
        "import pulumi, store, upkeep.stacks\n"
        "upkeep.stacks.deploy(kinds=[store.KIND])\n"
        f"own = store.KIND.component('own', {{'storage': '1Gi'}}, namespace='{own_cluster.namespace}')\n"
        "pulumi.export('own', own.address)\n"
    )
    outputs = json.loads(shell.run("pulumi up --yes --skip-preview >/dev/null && pulumi stack output --json"))

    assert outputs == {
        f"Store/{own_cluster.namespace}/sessions": {"address": f"sessions.{own_cluster.namespace}.svc:6379"},
        "own": f"own.{own_cluster.namespace}.svc:6379",
    }
    assert own_cluster.get(CLAIM, "own")["status"]["phase"] == "Bound"
