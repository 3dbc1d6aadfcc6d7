import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.components.gameserver.games import GAME, game
from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.components.workloads.routes import INGRESS_CLASS
from upkeep.kube.documents import condition
from upkeep.kube.types import SECRET, SERVICE


def promtool(*arguments, stdin=None):
    if not shutil.which("promtool"):
        pytest.skip("needs promtool, from the Debian package prometheus")
    done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, timeout=60)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_metrics_follow_a_change_a_repair_and_a_refusal(cluster, daemon):
    counted = [
        ("upkeep_engine_runs_total", {"kind": "AppService", "reason": "change"}),
        ("upkeep_engine_runs_total", {"kind": "AppService", "reason": "drift"}),
        ("upkeep_drift_repairs_total", {"kind": "AppService"}),
        ("upkeep_engine_run_seconds_sum", {"kind": "AppService"}),
        ("upkeep_objects", {"kind": "AppService", "condition": "Stalled"}),
        ("controller_runtime_reconcile_total", {"controller": "appservice", "result": "success"}),
        ("controller_runtime_reconcile_errors_total", {"controller": "appservice"}),
        ("controller_runtime_reconcile_time_seconds_count", {"controller": "appservice"}),
        ("workqueue_adds_total", {"name": "appservice"}),
        ("workqueue_queue_duration_seconds_count", {"name": "appservice"}),
        ("workqueue_retries_total", {"name": "appservice"}),
        ("rest_client_requests_total", {"method": "GET", "code": "200"}),
    ]
    before = [daemon.metric(name, **labels) for name, labels in counted]

    cluster.create(APP, "web", spec=WEB)
    cluster.create(APP, "invalid", spec=WEB | {"ports": [{"port": 80, "nodePort": 81}]})
    cluster.ready(APP, "web")
    cluster.delete(SERVICE, "web")

    for (name, labels), old in zip(counted, before, strict=True):
        until(lambda name=name, labels=labels, old=old: daemon.metric(name, **labels) > old)
    assert daemon.metric("leader_election_master_status", name="upkeep") == 1


def test_each_fault_has_one_warning_one_log_line_and_a_series_until_it_is_mended(cluster, daemon):
    def recorded(name):
        warnings = (each for each in cluster.events(name) if each["type"] == "Warning")
        return Counter(each["reason"] for each in warnings for _ in range(each["count"]))

    def logged():
        return Counter(re.findall(rf"WARNING AppService/{cluster.namespace}/web: (\w+):", daemon.log))

    def unready():
        families = text_string_to_metric_families(daemon.fetch("/metrics").data.decode())
        (series,) = (family.samples for family in families if family.name == "upkeep_object_not_ready")
        return {
            each.labels["name"]: each.labels["reason"] for each in series if cluster.namespace in each.labels.values()
        }

    probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 1, "failureThreshold": 1}
    routed = {"ingress": {"className": cluster.namespace, "tlsSecretName": "cert"}}
    reading = {"envFrom": [{"secretRef": {"name": "keys"}}]}
    cluster.create(SECRET, "keys", stringData={"token": "1"})
    cluster.create(APP, "web", spec=WEB | routed | reading | {"image": "web:sandbox-unready", "readinessProbe": probe})
    cluster.create(GAME, "game", spec=game({"image": "game:sandbox-crash"}))

    cluster.when(APP, "web", "Reconciling", "ProbeFailed", "its readiness probe (GET /healthz on port 8080)")
    until(lambda: unready() == {"web": "ProbeFailed", "game": "CrashLoop"})
    until(lambda: recorded("game") == {"CrashLoop": 1})

    cluster.delete(GAME, "game")
    cluster.patch(APP, "web", spec={"image": "web:sandbox-pull-error", "size": 2})
    cluster.when(APP, "web", "Reconciling", "ImagePullFailed")
    once = Counter(["ImagePullFailed", "IngressClassMissing", "ProbeFailed", "TlsSecretMissing"])
    until(lambda: recorded("web") == logged() == once)

    cluster.patch(APP, "web", spec={"image": "web:1"})
    message = condition(cluster.ready(APP, "web"), "Ready")["message"]
    assert "TLS Secret cert" in message
    assert f"IngressClass {cluster.namespace}" in message
    until(lambda: unready() == {})

    cluster.create(SECRET, "cert")
    cluster.create(INGRESS_CLASS, cluster.namespace, spec={"controller": "example.com/edge"})
    until(lambda: "warning" not in condition(cluster.ready(APP, "web"), "Ready")["message"])
    cluster.patch(SECRET, "keys", stringData={"token": "2"})
    rotated = "Updated Deployment/web, because Secret/keys changed"
    until(lambda: rotated in [event["message"] for event in cluster.events("web")])

    # After an edit an earlier cause is recorded again, and a pod of the first version may outlast the second edit.
    assert recorded("web") == logged()
    assert logged() - once in ({}, {"ProbeFailed": 1})


def test_promtool_finds_no_fault_in_the_metrics(daemon):
    promtool("check", "metrics", stdin=daemon.fetch("/metrics").data)


def test_the_alerts_fire_when_they_should_and_only_then():
    promtool("test", "rules", Path(__file__).with_name("alert_cases.yaml"))
