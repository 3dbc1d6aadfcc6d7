"""The faults that a cluster's administrators cause. None may cost a volume or restart a game."""

import json
import time
from contextlib import suppress

import psutil

from tests.faults import oracle
from tests.faults.trial import TrialError
from tests.support.cluster import Cluster, uid
from tests.support.daemon import has_ended
from tests.support.waiting import until
from tests.support.waker import phase, report
from tests.support.webhook import webhook
from upkeep.components.apps.helmrepo.names import REPO_LABEL, VERSION
from upkeep.components.core.app import SYNC_REQUESTED_AT
from upkeep.components.core.child import OWNER_UID
from upkeep.components.kinds.crd import definitions
from upkeep.components.registry import KINDS
from upkeep.kube.documents import condition, dig, without
from upkeep.kube.types import CLAIM, CRD, JOB, POD, QUOTA, SECRET, SERVICE, Ref

_NOT_RESTORED = [
    "status",
    *(f"metadata.{field}" for field in ("uid", "resourceVersion", "managedFields", "ownerReferences")),
]


def orphan_while_down(trial):
    world, client = trial.world, trial.world.cluster.client
    kind = trial.random.choice(["ServerManager", "ServerManager", "DevcontainerApp", "Repo"])
    # A game that is off and has no ports has no child but its claim.
    bare = kind == "ServerManager" and trial.random.random() < 0.5
    slot = _settled(trial, kind, {"server.on": False, "server.ports": None, "sleep": None} if bare else None)

    def catalog():
        return {uid(record) for record in client.select(VERSION, selector=f"{REPO_LABEL}={slot.name}")}

    before = catalog()
    trial.fleet.kill(slot.shard)
    _place(trial, slot).kubectl("delete", slot.ref.api.plural, slot.name, "--cascade=orphan", "--wait=false")
    until(lambda: "orphan" not in client.get(slot.ref)["metadata"]["finalizers"], trial.patience)
    trial.start_clock()
    trial.expect(f"{slot} goes", lambda: client.get(slot.ref) is None)
    if catalog() != before:
        raise oracle.LossError(f"the catalog of {slot} was deleted")
    world.recreate(slot)
    return f"{slot} was orphaned with no daemon running, and made again"


def mutate_pods(trial):
    """A webhook changes a game's Pod. Then come a repair, a sync and a lost state."""
    world, slot = trial.world, _settled(trial, "ServerManager")
    place = _place(trial, slot)

    def sync(request):
        place.annotate(slot.ref.api, slot.name, {SYNC_REQUESTED_AT: request})
        trial.expect("the sync ends", lambda: dig(_live(trial, slot), "status", "lastHandledSyncAt") == request)

    def pod_when_ready():
        trial.expect(f"{slot} is ready", lambda: oracle.is_done(slot, _live(trial, slot)))
        oracle.guard_pods(world, oracle.observe(world, [POD]))
        return place.get(POD, slot.name)

    with webhook(place):
        world.write(slot, changes={"server.on": True, "server.ports": [{"port": 7777}], "sleep": None})
        containers = len(pod_when_ready()["spec"]["containers"])
        if containers == 1:
            raise TrialError(f"the webhook added nothing to the Pod of {slot}")
        place.delete(SERVICE, slot.name)
        trial.expect("the Service is repaired", lambda: place.get(SERVICE, slot.name))
        sync(f"first-{slot.revision}")
        trial.fleet.home.delete(SECRET, f"upkeep-state-{slot.uid}")
        sync(f"second-{slot.revision}")
        pod_when_ready()
    trial.start_clock()
    world.write(slot)
    return f"the Pod of {slot} ran on with {containers} containers"


def refuse_successor(trial):
    slot = _settled(trial, "ServerManager", {"server.on": True})
    place = _place(trial, slot)
    before = place.pod_uids(f"server={slot.name}")
    place.create(QUOTA, "no-pods", spec={"hard": {"pods": "0"}})
    trial.expect("the quota is in force", lambda: dig(place.get(QUOTA, "no-pods"), "status", "used"))

    trial.world.write(slot, changes={"server.on": True})
    trial.expect("the edit is refused", lambda: "exceeded quota" in condition(_live(trial, slot), "Ready")["message"])
    if place.pod_uids(f"server={slot.name}") != before:
        raise oracle.LossError(f"{slot} was stopped for a successor that the quota refuses")
    place.delete(QUOTA, "no-pods")
    trial.start_clock()
    return f"{slot} ran on while a quota refused its edit"


def restore(trial):
    """An object and its children are lost and made again from a backup, but for the claims. Then it is edited."""
    world, client = trial.world, trial.world.cluster.client
    slot = _settled(trial, trial.random.choice(["AppService", "ServerManager", "DevcontainerApp"]))
    # Backup tools leave out Jobs that have ended.
    place, apis = _place(trial, slot), [api for api in KINDS[slot.kind].owns if api not in (CLAIM, JOB)]
    refs = [Ref.to(api, child) for api in apis for child in place.select(api, f"{OWNER_UID}={slot.uid}")]
    backup = [without(client.get(ref), _NOT_RESTORED) for ref in refs]

    trial.fleet.kill(slot.shard)
    place.patch(slot.ref.api, slot.name, metadata={"finalizers": None})
    place.kubectl("delete", slot.ref.api.plural, slot.name, "--cascade=foreground")
    world.forget_pods([slot])
    for child in backup:
        place.kubectl("create", "-f-", stdin=json.dumps(child))
    world.recreate(slot)
    # Before a daemon sees the restored Pod.
    oracle.guard_pods(world, oracle.observe(world, [POD]))
    trial.start_clock()
    trial.settle()
    world.write(slot)
    return f"kubectl made {slot} and {len(backup)} children again"


def delete_crd(trial):
    world, kind = trial.world, trial.random.choice(["ServerManager", "DevcontainerApp"])
    api = _settled(trial, kind).ref.api
    slots, name = [slot for slot in world.slots if slot.kind == kind and slot.history], f"{api.plural}.{api.group}"

    world.cluster.delete(CRD, name)
    trial.expect("the CRD goes", lambda: world.cluster.get(CRD, name) is None)
    world.forget_pods(slots)
    world.cluster.install_crds(*definitions([KINDS[kind]]))
    trial.expect(
        "the kind is served again", lambda: "create" in (world.cluster.client.discover(api) or {}).get("verbs", [])
    )
    trial.start_clock()
    for slot in slots:
        world.recreate(slot)
    return f"it took {len(slots)} of kind {kind} along, which were made again"


def kill_in_sleep(trial):
    """An app drains, sleeps and wakes, and each of the three runs is killed, or its daemon. The test is its waker."""
    kind = trial.random.choice(["AppService", "DevcontainerApp", "ServerManager"])
    running = {"AppService": {"size": 1}, "ServerManager": {"server.on": True}}.get(kind, {})
    slot = _settled(trial, kind, running | {"sleep": {"after": "1h"}})
    place, kills = _place(trial, slot), 0
    before = place.get(SERVICE, slot.name)["spec"]
    pods = ",".join(f"{key}={value}" for key, value in before["selector"].items())
    steps = {
        "idle": lambda: phase(place, slot.name) == "Draining",
        "sleep": lambda: condition(_live(trial, slot), "Ready")["reason"] == "Sleeping" and not place.select(POD, pods),
        "wake": lambda: phase(place, slot.name) == "Awake",
    }
    trial.world.forget_pods([slot])
    for request, is_done in steps.items():
        report(place, slot.name, request)
        if runs := trial.poll(trial.fleet.runs, trial.run_timeout, pause=0.02):
            time.sleep(trial.random.uniform(0, 0.2))
            daemon, cli = runs[0]
            with suppress(psutil.NoSuchProcess):
                if not has_ended(cli):
                    trial.random.choice([daemon.process, cli, cli]).kill()
                    kills += 1
        trial.start_clock()
        trial.expect(f"{slot} acts on `{request}`", is_done)
    trial.expect(f"{slot} has its Service as before", lambda: place.get(SERVICE, slot.name)["spec"] == before)
    return f"{slot} slept and woke through {kills} killed runs" if kills else kill_in_sleep(trial)


def _settled(trial, kind, changes=None):
    """An object of that kind, freshly written, once every invariant holds."""
    slots = [slot for slot in trial.world.slots if slot.kind == kind and not slot.contested]
    slot = trial.world.write(trial.random.choice(slots), changes=changes)
    trial.settle()
    return slot


def _place(trial, slot):
    return Cluster(trial.world.cluster.kubeconfig, slot.namespace)


def _live(trial, slot):
    return trial.world.cluster.client.get(slot.ref)
