"""The last release's daemon makes every kind, and then this code's daemon takes over."""

import base64
import gzip
import json
from types import SimpleNamespace

import psutil
import pytest

from tests.release.installed import CURRENT
from tests.release.running import (
    apply,
    assert_api_rolled_once,
    births,
    listed,
    prepare,
    released_apps,
    replaced,
    settled,
    specs,
    title,
    uids,
    without_api_pods,
)
from tests.support.cluster import Cluster, container
from tests.support.command import Terminal
from tests.support.daemon import Daemon, has_ended
from tests.support.role import least_privileged_kubeconfig
from tests.support.upstream import Upstream
from tests.support.waiting import until

pytestmark = pytest.mark.slow

KINDS = "appservices,devcontainerapps,servermanagers,dsapis,repos"
RECORDS = "applications,applicationversions"


@pytest.fixture(scope="module")
def upgrade(release, own_sandbox, tmp_path_factory):
    """The cluster as it was before the upgrade, after it, and after an edit."""
    cluster = Cluster(own_sandbox.kubeconfig)
    prepare(cluster)
    with Upstream() as upstream:
        upstream.add_chart("api", "1.0.0")
        upstream.add_chart("api", "1.1.0")
        apps = released_apps(upstream.url)

        install_crds(cluster, release)
        old = psutil.Process(own_sandbox.spawn("release", [release.command, "run", "--http-port=0"]))
        apply(cluster, apps.values())
        until(lambda: are_ready(cluster), 240)
        # A Repo may be ready before the index's digest has reached its mirror.
        until(lambda: settled(cluster)["ConfigMap/full/repo-full-mirror"]["data"]["index"] != "unknown")
        old.terminate()
        until(lambda: has_ended(old))
        before = observe(cluster)

        install_crds(cluster, CURRENT)
        with Daemon(own_sandbox, env={"KUBECONFIG": str(least_privileged_kubeconfig(cluster))}) as daemon:
            # A daemon with nothing to do would never open the old state.
            terminal = Terminal(tmp_path_factory.mktemp("terminal"), cluster)
            for name, app in apps.items():
                namespace = app["metadata"].get("namespace", "default")
                terminal.run("sync", f"{app['kind']}/{name}", f"--namespace={namespace}", "--wait", "--timeout=2m")
            after = observe(cluster)

            apps["web-minimal"]["spec"]["image"] = "web:2"
            apps["dev-minimal"]["spec"]["statefulset"]["image"] = "devbox:2"
            apps["game-minimal"]["spec"]["server"]["image"] = "game:2"
            apps["ds-minimal"]["spec"]["replicas"] = 4
            apps["repo-full"]["spec"]["filter"]["latest"] = 1
            apply(cluster, apps.values())
            until(lambda: are_ready(cluster), 240)
            edited = observe(cluster)
    return SimpleNamespace(before=before, after=after, edited=edited, log=daemon.log)


def install_crds(cluster, installed):
    apply(cluster, json.loads(installed.upkeep("crds", "-o", "json")))
    until(lambda: cluster.kubectl("wait", "crd", "--all", "--for=condition=Established"))


def are_ready(cluster):
    for key, app in listed(cluster, KINDS).items():
        status = app.get("status", {})
        assert status.get("observedGeneration") == app["metadata"]["generation"], key
        (ready,) = (condition for condition in status["conditions"] if condition["type"] == "Ready")
        assert ready["status"] == "True", f"{key}: {ready['message']}"
    return True


def observe(cluster):
    objects = settled(cluster) | listed(cluster, RECORDS)
    secrets = listed(cluster, "secrets").values()
    state = {title(secret): secret for secret in secrets if secret["metadata"]["namespace"] == "upkeep-system"}
    return SimpleNamespace(objects=objects, state=state)


def entries(state):
    found = {}
    for secret in state.values():
        if packed := secret["data"].get("checkpoint"):
            checkpoint = json.loads(gzip.decompress(base64.b64decode(packed)))
            found |= births(checkpoint["checkpoint"]["latest"]["resources"])
    return found


def test_a_dsapi_rolls_once(upgrade):
    assert_api_rolled_once(upgrade.before.objects, upgrade.after.objects)


def test_no_other_pod_restarts(upgrade):
    before = uids(without_api_pods(upgrade.before.objects), "Pod")

    assert {"Pod/full/game-full", "Pod/full/dev-full-1"} < before.keys()
    assert uids(without_api_pods(upgrade.after.objects), "Pod") == before


def test_no_claim_is_replaced(upgrade):
    before = uids(upgrade.before.objects, "PersistentVolumeClaim")

    assert "PersistentVolumeClaim/default/game-minimal" in before
    assert uids(upgrade.after.objects, "PersistentVolumeClaim") == before
    assert uids(upgrade.edited.objects, "PersistentVolumeClaim") == before


def test_no_child_or_record_is_replaced_or_gets_another_spec(upgrade):
    before, after = without_api_pods(upgrade.before.objects), without_api_pods(upgrade.after.objects)

    assert len(uids(before, "ApplicationVersion")) == 4
    assert replaced(before, after) == []
    assert specs({key: after[key] for key in before}) == specs(before)


def test_no_state_is_set_aside_or_rebuilt(upgrade):
    before, after = upgrade.before.state, upgrade.after.state

    assert uids(after) == uids(before)
    assert any(urn.endswith("PersistentVolumeClaim::default/game-minimal") for urn in entries(before))
    # A finished schema Job whose pod would now differ is left as it is, outside the state.
    (job,) = entries(before).keys() - entries(after).keys()
    assert "Job::full/ds-full/ds-api-schema-" in job
    # A sync applies each child anew, so only the components keep their time of creation.
    components = {urn: born for urn, born in entries(before).items() if "$" not in urn and "upkeep:index" in urn}
    assert len(components) >= 5
    assert components.items() - entries(after).items() == set()
    assert "Traceback" not in upgrade.log


def test_an_edit_of_each_kind_works(upgrade):
    edited = upgrade.edited.objects

    assert container(edited["Deployment/default/web-minimal"])["image"] == "web:2"
    assert container(edited["Pod/default/dev-minimal-0"])["image"] == "devbox:2"
    assert container(edited["Pod/default/game-minimal"])["image"] == "game:2"
    assert edited["Deployment/default/ds-api-deployment"]["spec"]["replicas"] == 4
    assert len(uids(edited, "ApplicationVersion")) == 3
