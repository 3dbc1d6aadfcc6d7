import base64
import json
import re
import signal

import pytest

from tests.components.dsapi.dsapi_samples import DATASOURCE, DS, SCHEDULER
from tests.components.gameserver.games import GAME, game
from tests.components.helmrepo.catalog_driver import in_state, records
from tests.support.command import Terminal
from tests.support.role import kubeconfig_of
from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import REPO
from upkeep.kube.types import SERVICE, Api

pytestmark = pytest.mark.slow

QUOTA = Api("", "v1", "ResourceQuota", "resourcequotas")


@pytest.fixture
def upkeep(cluster, tmp_path):
    return Terminal(tmp_path, cluster)


def test_a_sync_fails_with_the_reason_and_the_next_is_not_judged_by_that_failure(cluster, upkeep):
    cluster.create(QUOTA, "none", spec={"hard": {"services": "0"}})
    until(lambda: cluster.get(QUOTA, "none")["status"])
    cluster.create(APP, "web", spec=WEB)

    assert re.search("ChildRefused.*exceeded quota", upkeep.run("sync", "appservice/web", "--wait", code=1).stderr)

    cluster.patch(QUOTA, "none", spec={"hard": {"services": "1"}})
    until(lambda: cluster.get(QUOTA, "none")["status"]["hard"]["services"] == "1")
    upkeep.run("sync", "appservice/web", "--wait")
    assert cluster.get(SERVICE, "web")
    assert "lastAttemptFailed" not in cluster.get(APP, "web")["status"]


def test_a_repos_sync_waits_for_the_catalog_and_fails_with_its_upstream(cluster, upkeep, upstream):
    name = cluster.namespace
    upstream.add_chart("web", "1.0.0")
    cluster.create(REPO, name, spec={"url": upstream.url})
    in_state(cluster, name)

    upstream.add_chart("web", "2.0.0")
    assert "2 versions" in upkeep.run("sync", f"repo/{name}", "--wait").stdout
    assert "web-2.0.0" in records(cluster, name)

    upstream.fail("/index.yaml", 404)
    assert re.search("FetchFailed.*404", upkeep.run("sync", f"repo/{name}", "--wait", code=1).stderr)
    assert upkeep.json("status", f"repo/{name}")["records"] == {"Application": 1, "ApplicationVersion": 2}
    cluster.delete(REPO, name)


def test_a_stopped_app_syncs_without_being_ready(cluster, upkeep):
    cluster.create(GAME, "game", spec=game({"on": False}))

    said = upkeep.run("sync", "servermanager", "game", "--wait").stdout

    assert "Off: the server is off" in said
    assert "Ready" not in said


def test_a_scheduler_paused_by_its_spec_resumes_and_shows_no_password(cluster, upkeep):
    cluster.create(DS, "ds", spec=SCHEDULER | {"paused": True})

    assert "spec.paused" in upkeep.run("resume", "dsapi/ds", "--wait").stderr

    shown = upkeep.run("status", "dsapi/ds", "-o", "json").stdout
    assert (json.loads(shown)["ready"], json.loads(shown)["paused"]) == (True, False)
    assert "ds-api-datasource" in shown
    password = DATASOURCE["password"]
    assert password not in shown
    assert base64.b64encode(password.encode()).decode() not in shown


def test_a_watch_prints_each_change_and_ends_quietly_on_ctrl_c(cluster, upkeep):
    with upkeep.running("status", "appservice", "--watch", "-o", "json") as (process, output):
        until(lambda: "No objects" in output())
        cluster.create(APP, "web", spec=WEB)
        until(lambda: "RolledOut" in output())
        cluster.delete(APP, "web")
        until(lambda: "Deleted" in output())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130

    changes = [json.loads(line) for line in output().splitlines()[1:]]
    assert [change["reason"] for change in changes if change["ready"]] == ["RolledOut"]
    assert changes[-1]["reason"] == "Deleted"


def test_a_watch_on_one_object_ends_with_it(cluster, upkeep):
    cluster.create(APP, "web", spec=WEB)
    cluster.ready(APP, "web")

    with upkeep.running("status", "appservice/web", "-w") as (process, output):
        until(lambda: "1/1 ready" in output())
        cluster.patch(APP, "web", spec={"size": 2})
        until(lambda: "2/2 ready" in output())
        cluster.delete(APP, "web")
        assert process.wait(60) == 0

    assert "Deleted" in output()


def test_someone_with_few_rights_sees_what_they_may(cluster, tmp_path):
    cluster.create(APP, "web", spec=WEB)
    cluster.kubectl("create", "serviceaccount", "viewer")
    cluster.kubectl("create", "role", "viewer", "--verb=get,list", "--resource=appservices,deployments")
    cluster.kubectl("create", "rolebinding", "viewer", "--role=viewer", f"--serviceaccount={cluster.namespace}:viewer")
    upkeep = Terminal(tmp_path, cluster, kubeconfig_of(cluster, cluster.namespace, "viewer"))
    cluster.ready(APP, "web")

    listed = upkeep.run("status")
    shown = upkeep.json("status", "appservice/web")

    assert "AppService/web" in listed.stdout
    assert "may not list DevcontainerApp" in listed.stderr
    assert "no daemon" not in listed.stderr
    assert [child["kind"] for child in shown["children"]] == ["Deployment"]
    assert {"services", "pods", "events", "secrets in upkeep-system"} <= set(shown["unreadable"])
    assert "cannot patch" in upkeep.run("pause", "appservice/web", code=1).stderr
    assert "Did you mean web?" in upkeep.run("status", "appservice/wbe", code=1).stderr
    assert "you may not watch, patch appservices" in upkeep.run("doctor").stdout


def test_a_shell_completes_kinds_and_live_names(cluster, upkeep):
    def offered(line):
        words = {"COMP_WORDS": f"upkeep {line}", "COMP_CWORD": str(line.count(" ") + 1)}
        return upkeep.run(_UPKEEP_COMPLETE="complete_bash", **words).stdout.split()

    cluster.create(APP, "web", spec=WEB)

    assert offered("status d") == ["devcontainerapp", "dsapi", "dsmaster", "dsworker", "dsalert"]
    assert offered("sync app") == ["appservice/web"]
    assert offered("pause AppService ") == ["web"]
    assert offered("pause -n kube-public appservice/") == []
