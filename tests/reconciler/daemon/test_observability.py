import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.kube.types import SERVICE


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


def test_promtool_finds_no_fault_in_the_metrics(daemon):
    promtool("check", "metrics", stdin=daemon.fetch("/metrics").data)


def test_the_alerts_fire_when_they_should_and_only_then():
    promtool("test", "rules", Path(__file__).with_name("alert_cases.yaml"))
