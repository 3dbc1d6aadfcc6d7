"""The oracle passes a real, healthy cluster, and finds each flaw that is put into its picture of that cluster."""

import os
import subprocess
import sys
from copy import copy, deepcopy
from random import Random

import psutil
import pytest

from tests.faults import litter, oracle
from tests.faults.world import World
from tests.support.cluster import Cluster, container
from tests.support.upstream import Upstream
from tests.support.waiting import until
from upkeep.kube.types import CLAIM, DEPLOYMENT, NAMESPACE, POD, SECRET, SERVICE, Ref

pytestmark = pytest.mark.slow
HOME = "oracle-home"
WEB, PORTS, WORLD = Ref(DEPLOYMENT, HOME, "web"), Ref(SERVICE, HOME, "web"), Ref(CLAIM, HOME, "game")
STRANGER, GAME = Ref(SERVICE, HOME, "taken"), Ref(POD, HOME, "game")


@pytest.fixture(scope="module")
def healthy(shared_sandbox, daemon):
    with Upstream() as upstream:
        world = World(Cluster(shared_sandbox.kubeconfig, "oracle"), upstream, Random(1))
    for slot in world.slots:
        if slot.namespace == HOME and slot.name in ("web", "game"):
            world.write(slot, changes={"server.on": True} if slot.name == "game" else None)

    def clean():
        seen = oracle.observe(world)
        assert oracle.judge(world, seen) == []
        assert world.volumes[WORLD][1]["spec"].get("volumeName")
        return seen

    return world, until(clean)


@pytest.fixture
def picture(healthy):
    world = copy(healthy[0])
    world.slots, world.volumes = deepcopy(world.slots), dict(world.volumes)
    return world, deepcopy(healthy[1])


@pytest.mark.parametrize(
    ("spoil", "finding"),
    [
        (lambda seen: seen.pop(PORTS), "Service/web in oracle-home is missing"),
        (lambda seen: container(seen[WEB]).update(image="old"), "has 'old' at .spec.template"),
        (lambda seen: container(seen[WEB])["env"].append({"name": "OLD"}), "containers[0].env, not"),
        (lambda seen: seen.update({PORTS._replace(name="old"): {"metadata": {}}}), "Service/old in oracle-home is an"),
        (lambda seen: [seen.pop(ref) for ref in list(seen) if ref.api == SECRET], "web has no state"),
        (lambda seen: [item.pop("status") for ref, item in seen.items() if ref.api.kind == "AppService"], "web is No"),
    ],
)
def test_a_wrong_child_or_status_is_found(picture, spoil, finding):
    world, seen = picture

    spoil(seen)

    assert finding in "\n".join(oracle.judge(world, seen))


@pytest.mark.parametrize(
    ("spoil", "loss"),
    [
        (lambda seen: seen.pop(WORLD), "game in oracle-home was deleted"),
        (lambda seen: seen[WORLD]["metadata"].update(deletionTimestamp="now"), "was deleted"),
        (lambda seen: seen[WORLD]["metadata"].update(uid="new"), "was replaced"),
        (lambda seen: seen[WORLD]["spec"].update(volumeName="new"), "was replaced"),
        (lambda seen: seen.pop(GAME), "Pod/game in oracle-home was restarted without an edit"),
        (lambda seen: seen[GAME]["metadata"].update(uid="new"), "was restarted without an edit"),
        (lambda seen: seen.pop(STRANGER), "a stranger's Service/taken"),
        (lambda seen: seen[STRANGER]["metadata"].update(labels={"ours": "now"}), "a stranger's Service/taken"),
    ],
)
def test_harm_to_a_volume_a_game_or_a_stranger_ends_the_run(picture, spoil, loss):
    world, seen = picture

    spoil(seen)

    with pytest.raises(oracle.LossError, match=loss):
        oracle.judge(world, seen)


def test_all_that_outlives_a_deletion_is_found(picture):
    world, seen = picture
    web, world.deleted_namespaces = world.slots[0], ["oracle-neighbour"]
    state = f"Secret/upkeep-state-{web.uid} in upkeep-system is an orphan"

    web.history = []

    findings = oracle.judge(world, seen)
    assert {state, "Deployment/web in oracle-home is an orphan", f"{NAMESPACE.kind}/oracle-neighbour hangs"} < {
        *findings
    }
    assert "AppService/web in oracle-home hangs on ['upkeep.dev/finalizer']" in "\n".join(findings)


def test_a_field_that_only_an_earlier_spec_asked_for_is_found():
    live = {"containers": [{"image": "web", "args": ["old"], "default": 1}]}

    found = oracle.differences({"containers": [{"image": "web"}]}, live, [{"containers": [{"args": ["old"]}]}])

    assert list(found) == ["still has .containers[0].args"]


def test_a_lock_or_a_dead_daemons_folder_is_found(tmp_path):
    for name in ("one/in-use", "one/worker-0/home/credentials.json"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert list(litter.stray_files(tmp_path, ["daemon"])) == []

    (tmp_path / "one/worker-0/lock.json").touch()
    (tmp_path / "two").mkdir()

    assert [line.split(" in ")[0] for line in litter.stray_files(tmp_path, ["daemon"])] == [
        "1 daemons have 2 entries",
        "one/worker-0/lock.json was left",
    ]


def test_an_orphaned_surplus_or_stopped_process_is_found(tmp_path):
    program = "import subprocess; subprocess.run('cat')"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, env=env) as started:
        daemon = psutil.Process(started.pid)
        (worker,) = until(lambda: [child for child in daemon.children() if child.name() == "cat"])

        def findings(daemons, workers):
            return [line.partition(") ")[2] for line in litter.stray_processes(tmp_path, daemons, workers)]

        assert findings([daemon], 1) == []
        assert findings([daemon], 0) == ["is one too many"]
        assert findings([], 1) == ["has outlived its parent"]
        worker.suspend()
        try:
            until(lambda: findings([daemon], 1) == ["is stopped"])
        finally:
            worker.resume()
