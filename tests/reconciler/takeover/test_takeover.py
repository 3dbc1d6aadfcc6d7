"""One cluster goes through docs/takeover.md. Each namespace holds one case, stored before our CRDs and daemon came."""

import json
import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from tests.reconciler.takeover.originals import ALERT, APP, DEV, DS, GAME, MASTER, REPO, WORKER, acting_as
from tests.reconciler.takeover.scenes import BOX, PORTS, SCENES, WEB
from tests.support.cluster import Cluster, container, uid, version
from tests.support.command import Terminal
from tests.support.daemon import Daemon
from tests.support.role import least_privileged_kubeconfig
from tests.support.samples import CHECKOUT, open_crd
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import VERSION
from upkeep.kube.documents import condition, dig, without
from upkeep.kube.types import (
    AUTOSCALER,
    CLAIM,
    DEPLOYMENT,
    EVENT,
    INGRESS,
    POD,
    SERVICE,
    SERVICE_ACCOUNT,
    STATEFUL_SET,
    Ref,
)
from upkeep.sandbox.programs import kubernetes_bin

ORIGINAL = (APP, DEV, GAME, DS, MASTER, WORKER, ALERT, REPO, VERSION)


def snapshot(case):
    """The namespace's objects by type and name, once all its pods are up."""
    for workload in (*case.select(DEPLOYMENT), *case.select(STATEFUL_SET)):
        status = workload["status"]
        assert status.get("observedGeneration") == workload["metadata"]["generation"]
        assert {status.get(key, 0) for key in ("replicas", "updatedReplicas", "readyReplicas")} == {
            workload["spec"]["replicas"]
        }
    apis = (CLAIM, DEPLOYMENT, INGRESS, POD, SERVICE, STATEFUL_SET)
    found = {(api, item["metadata"]["name"]): item for api in apis for item in case.select(api)}
    assert all(condition(item, "Ready").get("status") == "True" for (api, _), item in found.items() if api == POD)
    assert not any("deletionTimestamp" in item["metadata"] for item in found.values())
    return SimpleNamespace(get=lambda api, name: found[api, name], pods=case.pod_uids(None))


def versions(cases):
    """Of all that a takeover changes first."""
    apis = (*ORIGINAL, CLAIM, DEPLOYMENT, INGRESS, POD, SERVICE, STATEFUL_SET)
    return {Ref.to(api, item): version(item) for case in cases for api in apis for item in case.select(api)}


def run_without_the_flag(sandbox, admin, env, expected):
    """Runs a daemon until it has declined the expected objects, and returns its events' messages."""

    def events():
        return admin.client.select(EVENT, fields="reason=NotTakenOver")

    with Daemon(sandbox, env=env):
        until(lambda: {event["involvedObject"]["uid"] for event in events()} >= set(map(uid, expected)))
    recorded = events()
    for event in recorded:
        admin.client.delete(EVENT, event)
    return [event["message"] for event in recorded]


@pytest.fixture(scope="module")
def site(own_sandbox):
    admin = Cluster(own_sandbox.kubeconfig)
    admin.install_crds(*map(open_crd, ORIGINAL))
    cases = {name: admin.in_new_namespace(name) for name in SCENES}
    for name, case in cases.items():
        until(lambda case=case: case.get(SERVICE_ACCOUNT, "default"))
        SCENES[name](case, acting_as(case, "manager"))
    before = {name: until(lambda case=case: snapshot(case)) for name, case in cases.items()}
    env = {"KUBECONFIG": str(least_privileged_kubeconfig(admin))}

    unasked = SimpleNamespace(before=versions(cases.values()))
    upkeep = Terminal(own_sandbox.folder / "terminal", admin)
    unasked.refusals = [upkeep.run(command, code=1) for command in ("crds", "manifests")]
    objects = [item for api in ORIGINAL if api != VERSION for item in admin.everywhere().select(api)]
    unasked.under_their_crds = run_without_the_flag(own_sandbox, admin, env, objects)
    admin.install_crds(*upkeep.json("crds", "--take-over"))
    # The other operator made nothing for these, so under our CRDs nothing says that they are its own.
    with_children = [item for item in objects if item["metadata"].get("namespace") != "unfit"]
    unasked.under_our_crds = run_without_the_flag(own_sandbox, admin, env, with_children)
    unasked.after = versions(cases.values())

    with Daemon(own_sandbox, "--take-over", env=env) as daemon:
        yield SimpleNamespace(
            sandbox=own_sandbox, daemon=daemon, unasked=unasked, case=lambda name: (cases[name], before[name])
        )
        assert "Traceback" not in daemon.log
        assert "forbidden: User" not in daemon.log


def assert_in_place(case, before, *children):
    assert [uid(case.get(*child)) for child in children] == [uid(before.get(*child)) for child in children]


def node_ports(cluster, name):
    return [port["nodePort"] for port in cluster.get(SERVICE, name)["spec"]["ports"]]


def revision(deployment):
    return int(deployment["metadata"]["annotations"]["deployment.kubernetes.io/revision"])


def variables(workload):
    return {variable["name"]: variable for variable in container(workload).get("env", [])}


def test_without_the_flag_nothing_of_another_operators_changes(site):
    unasked = site.unasked

    changed = {ref for ref, seen in unasked.before.items() if unasked.after.get(ref) != seen}

    assert {ref.title for ref in changed} <= {"AppService/unfit/bare", "ServerManager/unfit/game"}
    assert unasked.after.keys() <= unasked.before.keys()


def test_without_the_flag_an_event_says_what_to_do(site):
    assert any("its CRD is not upkeep's" in message for message in site.unasked.under_their_crds)
    assert any("made Deployment/web" in message for message in site.unasked.under_our_crds)
    assert all("--take-over" in message for message in site.unasked.under_our_crds)


def test_another_operators_crds_are_not_printed_over_unasked(site):
    for done in site.unasked.refusals:
        assert done.stdout == ""
        assert "repos.application.kubesphere.io, applicationversions.application.kubesphere.io" in done.stderr
        assert "--take-over" in done.stderr


def test_an_app_keeps_its_children_and_ports_and_what_others_added(site):
    case, before = site.case("web")

    case.ready(APP, "web")

    assert_in_place(case, before, (DEPLOYMENT, "web"), (SERVICE, "web"), (INGRESS, "web"))
    deployment = case.get(DEPLOYMENT, "web")
    assert revision(deployment) == revision(before.get(DEPLOYMENT, "web")) + 1
    assert deployment["metadata"]["labels"]["team"] == "a"
    assert deployment["spec"]["template"]["metadata"]["annotations"]["example.com/stamp"] == "1"
    assert variables(deployment) == variables(before.get(DEPLOYMENT, "web"))
    assert without(case.get(SERVICE, "web")["spec"], ["selector"]) == without(
        before.get(SERVICE, "web")["spec"], ["selector"]
    )
    (path,) = case.get(INGRESS, "web")["spec"]["rules"][0]["http"]["paths"]
    assert path["backend"]["service"]["port"] == {"number": 80}
    assert [event["count"] for event in case.events("web") if event["reason"] == "TookOver"] == [1]


def test_what_is_dropped_from_the_spec_afterwards_is_removed(site):
    case, before = site.case("web")
    case.ready(APP, "web")

    case.patch(APP, "web", spec={"envs": WEB["envs"][:1], "ports": WEB["ports"][:1], "resources": None})

    case.ready(APP, "web")
    deployment = case.get(DEPLOYMENT, "web")
    assert variables(deployment).keys() == {"KEPT", "BY_HAND"}
    assert [port["containerPort"] for port in container(deployment)["ports"]] == [8080]
    assert not container(deployment)["resources"]
    assert node_ports(case, "web") == node_ports(before, "web")[:1]


def test_a_wrong_container_port_is_corrected_and_a_stale_ingress_removed(site):
    case, before = site.case("dns")

    case.ready(APP, "dns")

    assert container(case.get(DEPLOYMENT, "dns"))["ports"] == [{"containerPort": 53, "protocol": "UDP"}]
    assert node_ports(case, "dns") == node_ports(before, "dns")
    assert case.get(INGRESS, "dns") is None


def test_repeated_ports_and_variables_are_reduced_in_one_rollout(site):
    case, _ = site.case("repeats")

    case.ready(APP, "web")

    deployment = case.get(DEPLOYMENT, "web")
    assert [port["containerPort"] for port in container(deployment)["ports"]] == [8080]
    assert [entry.get("value") for entry in container(deployment)["env"]] == ["2", None]
    assert revision(deployment) == 2


def test_an_object_that_our_crd_would_refuse_stalls_and_is_taken_over_once_mended(site):
    case, before = site.case("unfit")
    case.when(APP, "web", "Stalled", "InvalidSpec", "spec.hostname")
    assert version(case.get(DEPLOYMENT, "web")) == version(before.get(DEPLOYMENT, "web"))

    case.patch(APP, "web", spec={"ports": WEB["ports"]})

    case.ready(APP, "web")
    assert_in_place(case, before, (DEPLOYMENT, "web"), (SERVICE, "web"))


@pytest.mark.parametrize(("api", "name"), [(APP, "bare"), (GAME, "game"), (DEV, "box"), (DS, "ds")])
def test_an_object_that_our_crd_would_refuse_can_be_deleted(site, api, name):
    case, _ = site.case("unfit")
    case.when(api, name, "Stalled", "InvalidSpec")

    case.delete(api, name)

    case.gone(api, name)


def test_an_old_finalizer_on_an_object_without_a_spec_goes_once_it_has_one(site):
    case, _ = site.case("unfit")
    case.delete(DEV, "bare")

    case.patch(DEV, "bare", spec=BOX)

    case.gone(DEV, "bare")


def test_a_child_that_the_object_does_not_own_is_not_taken(site):
    case, before = site.case("stranger")

    case.when(APP, "web", "Stalled", "Conflict", "Service/web")
    case.delete(APP, "web")

    case.gone(APP, "web")
    assert version(case.get(SERVICE, "web")) == version(before.get(SERVICE, "web"))


def test_a_dev_container_keeps_its_fixed_fields_its_volumes_and_its_ports(site):
    case, before = site.case("box")

    app = case.ready(DEV, "box")

    assert_in_place(
        case, before, (STATEFUL_SET, "box"), (SERVICE, "box"), (CLAIM, "home-box-0"), (CLAIM, "cache-box-0")
    )
    now, then = (cluster.get(STATEFUL_SET, "box")["spec"] for cluster in (case, before))
    for field in ("selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"):
        assert now[field] == then[field]
    pod = case.get(POD, "box-0")
    mounts = {mount["mountPath"]: mount["name"] for mount in container(pod)["volumeMounts"]}
    assert (mounts["/data"], mounts["/cache"]) == ("home", "cache")
    assert not {"env", "livenessProbe"} & container(pod).keys()
    assert "init-root-ssh-dir" not in [step["name"] for step in pod["spec"]["initContainers"]]
    assert node_ports(case, "box") == node_ports(before, "box")
    assert app["status"]["nodePortAssigned"] == node_ports(before, "box")[0]
    assert app["metadata"]["finalizers"] == ["upkeep.dev/finalizer"]
    assert [claim["metadata"].get("ownerReferences") for claim in case.select(CLAIM)] == [None, None]

    case.patch(DEV, "box", spec={"service": None})

    case.ready(DEV, "box")
    assert node_ports(case, "box") == node_ports(before, "box")[:1]
    assert uid(case.get(POD, "box-0")) == uid(pod)


def test_a_game_keeps_its_world_and_its_node_ports_and_gains_udp(site):
    case, before = site.case("game")

    case.ready(GAME, "game")

    assert_in_place(case, before, (SERVICE, "game"), (CLAIM, "game"))
    ports = case.get(SERVICE, "game")["spec"]["ports"]
    assert [(port["name"], port["protocol"]) for port in ports] == [("udp-7777", "UDP"), ("tcp-8888", "TCP")]
    assert node_ports(case, "game") == node_ports(before, "game")
    claim = case.get(CLAIM, "game")
    assert claim["spec"] == before.get(CLAIM, "game")["spec"]
    assert "ownerReferences" not in claim["metadata"]
    assert uid(case.get(POD, "game")) != uid(before.get(POD, "game"))

    case.patch(GAME, "game", spec={"server": {"ports": PORTS[:1]}})

    case.ready(GAME, "game")
    assert node_ports(case, "game") == node_ports(before, "game")[:1]


def test_a_game_that_was_turned_off_meanwhile_stops(site):
    case, before = site.case("game")

    case.when(GAME, "off", "Ready", "Off", status="False")

    assert case.get(POD, "off") is None
    assert_in_place(case, before, (SERVICE, "off"), (CLAIM, "off"))


def test_a_paused_object_gives_up_only_its_claim_which_then_goes_only_if_asked(site):
    case, before = site.case("paused")
    for name in ("kept", "spent"):
        case.when(GAME, name, "Ready", "Paused", status="False")
        assert version(case.get(SERVICE, name)) == version(before.get(SERVICE, name))
        assert "ownerReferences" not in case.get(CLAIM, name)["metadata"]

        case.delete(GAME, name)
        case.gone(GAME, name)

    (claim,) = case.select(CLAIM)
    assert uid(claim) == uid(before.get(CLAIM, "kept"))
    assert not {"ownerReferences", "deletionTimestamp"} & claim["metadata"].keys()
    assert case.select(SERVICE) == case.select(POD) == []


def test_a_schedulers_password_moves_into_a_secret(site):
    case, before = site.case("scheduler")

    app = case.ready(DS, "ds")

    assert_in_place(case, before, (DEPLOYMENT, "ds-api-deployment"), (SERVICE, "ds-api-service"))
    assert node_ports(case, "ds-api-service") == node_ports(before, "ds-api-service")
    found = variables(case.get(DEPLOYMENT, "ds-api-deployment"))
    assert found["SPRING_DATASOURCE_PASSWORD"].keys() == {"name", "valueFrom"}
    assert "REGISTRY_ZOOKEEPER_CONNECT_STRING" not in found
    assert app["metadata"]["finalizers"] == ["upkeep.dev/finalizer"]

    case.patch(DS, "ds", spec={"deployment": None})

    case.ready(DS, "ds")
    assert found.keys() - variables(case.get(DEPLOYMENT, "ds-api-deployment")).keys() == {"DROPPED"}


def test_bare_pods_work_until_their_stateful_set_does(site):
    case, before = site.case("servers")

    case.ready(MASTER, "ds-master")
    case.ready(ALERT, "ds-alert")
    case.when(WORKER, "ds-worker", "Reconciling", saying="0 of 1 are ready")

    assert case.get(POD, "ds-master-podabc123") is case.get(SERVICE, "ds-operator-service") is None
    assert case.get(AUTOSCALER, "ds-worker-hpa")["spec"]["maxReplicas"] == 3
    kept = (POD, "ds-worker-podabc123"), (POD, "by-hand")
    assert_in_place(case, before, *kept, (DEPLOYMENT, "ds-alert-deployment"), (SERVICE, "ds-alert-service"))

    case.patch(WORKER, "ds-worker", spec={"version": "3.1.1"})

    assert case.ready(WORKER, "ds-worker")["metadata"]["finalizers"] == ["upkeep.dev/finalizer"]
    case.gone(POD, "ds-worker-podabc123")


def test_a_deletion_that_waited_for_the_original_operator_ends_and_costs_no_claim(site):
    case, before = site.case("leaving")

    case.gone(DS, "ds")
    case.gone(DEV, "box")

    assert case.select(DEPLOYMENT) == case.select(STATEFUL_SET) == case.select(SERVICE) == []
    assert_in_place(case, before, (CLAIM, "home-box-0"))
    assert "deletionTimestamp" not in case.get(CLAIM, "home-box-0")["metadata"]


def test_a_repo_deleted_before_its_first_sync_releases_the_old_catalog(site):
    case, _ = site.case("catalog")
    case.when(REPO, "old", "Ready", "Paused", status="False")

    case.delete(REPO, "old")

    case.gone(REPO, "old")
    assert dig(case.get(VERSION, "old-web-1.0.0"), "metadata", "finalizers") is None


def test_the_documented_way_back_and_a_second_takeover(site):
    """It stops the module's daemon, so it comes last."""
    case, before = site.case("dns")
    case.create(APP, "new", spec={"size": 0, "image": "new:1"})
    for name in ("dns", "new"):
        case.ready(APP, name)
    site.daemon.stop()
    template = case.get(DEPLOYMENT, "dns")["spec"]["template"]
    script = re.search(r"## The way back.*?```sh\n(.*?)```", (CHECKOUT / "docs/takeover.md").read_text(), re.DOTALL)[1]
    home = site.sandbox.folder
    env = {
        "PATH": f"{kubernetes_bin()}:{os.defpath}",
        "KUBECONFIG": str(case.kubeconfig),
        "HOME": str(home),
        "ns": "dns",
    }

    subprocess.run(["sh", "-ec", script], env=env, check=True, timeout=120)

    for app in case.select(APP):
        assert json.loads(app["metadata"]["annotations"]["spec"]) == app["spec"]
        assert "finalizers" not in app["metadata"]

    deployment = case.get(DEPLOYMENT, "dns")
    assert deployment["spec"]["template"] == template
    container(deployment)["env"] = [{"name": "MEANWHILE", "value": "1"}]
    acting_as(case, "manager").patch(DEPLOYMENT, "dns", spec=deployment["spec"])
    with Daemon(site.sandbox, "--take-over"):
        until(lambda: not variables(case.get(DEPLOYMENT, "dns")))
    assert_in_place(case, before, (DEPLOYMENT, "dns"))
