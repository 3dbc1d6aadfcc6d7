"""Adds backups and a restore to the children and the status of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from upkeep.components.backups import restore, schedule
from upkeep.components.backups.spec import BackupSpec
from upkeep.components.backups.volume import AppVolume
from upkeep.components.core.app import App, Live
from upkeep.components.core.child import Child
from upkeep.components.core.status import Health, Report, State, Status
from upkeep.components.schema.model import InvalidSpecError, Problem
from upkeep.components.workloads.pod_template import has_pods
from upkeep.kube.documents import replaced
from upkeep.kube.types import CLAIM, CRON_JOB, JOB, POD, ROLE, ROLE_BINDING, SERVICE_ACCOUNT

TYPES = (CRON_JOB, JOB, ROLE, ROLE_BINDING, SERVICE_ACCOUNT)


def is_used(spec: object) -> bool:
    return isinstance(spec, BackupSpec) and bool(spec.backup or spec.restore_from)


def needs_daemon(spec: object) -> Problem | None:
    advice = "only the daemon can stop the app and start it again; use `before` and `after`"
    is_stopped = isinstance(spec, BackupSpec) and spec.backup and spec.backup.stop
    return Problem(("spec", "backup", "stop"), advice) if is_stopped else None


def with_backups(kind: str, app: App[Any], children: Sequence[Child], stopped: Child | None) -> list[Child]:
    """Returns all children. `stopped` is the workload of a kind that renders none while it is off."""
    spec, live = app.spec, app.live
    if not (volume := AppVolume.among(app, [*filter(None, [stopped]), *children])):
        return [*children, *_left_as_they_are(app, children)]
    made = list(children)
    if spec.backup:
        made += schedule.children(kind, volume, spec.backup)
        _check(volume, made)
    if live and schedule.needs_app_stopped(app, live):
        made = _with_workload_stopped(made, volume.workload)
    if not spec.restore_from:
        return made
    job = restore.job(kind, volume, spec.restore_from)
    if live is None:
        return [job, *made]
    if done := restore.result(app, live):
        return [each.marked(annotations={restore.RESTORED: done}) if each is volume.claim else each for each in made]
    return [job, *(replace(each, held=True) if "spec" in each.manifest and has_pods(each) else each for each in made)]


def with_status(app: App[Any], live: Live, report: Report, model: type[Status]) -> Report:
    health, warnings, found = report.health, list(report.warnings), None
    if app.spec.backup:
        found = schedule.status(app, live)
        warnings += schedule.warnings(app, live, found)
    if schedule.needs_app_stopped(app, live) and health.state is not State.IDLE:
        health = Health(State.IDLE, "StoppedForBackup", "it starts again when the backup has ended")
    if app.spec.restore_from:
        done = restore.result(app, live)
        health = (None if done else restore.obstacle(app, live)) or health
        warnings += [done] if done == restore.NOTHING_RESTORED else []
    return Report(health, model.model_construct(**dict(report.status) | {"backup": found}), warnings)


def _check(volume: AppVolume, children: list[Child]) -> None:
    name = schedule.schedule_name(volume.app.name)
    if sum(child.api == CRON_JOB and child.ref.name == name for child in children) > 1:
        raise InvalidSpecError(Problem(("spec", "backup"), f"needs the name {name} for its CronJob; rename the other"))
    if volume.access_mode == "ReadWriteOncePod" and not volume.app.spec.backup.stop:
        raise InvalidSpecError(Problem(("spec", "backup", "stop"), "must be true for a ReadWriteOncePod volume"))


def _left_as_they_are(app: App[Any], children: Sequence[Child]) -> list[Child]:
    """Holds the children of backups while the kind holds its own. An app with no claim at all is a mistake."""
    if not any(child.held or child.api in (CLAIM, JOB) for child in children):
        raise InvalidSpecError(Problem(("spec",), "has no volume to back up or restore"))
    names = [(api, schedule.schedule_name(app.name)) for api in TYPES] + [(JOB, restore.restore_name(app.name))]
    existing = [(api, name) for api, name in names if app.live and app.live.child(api, name)]
    return [Child(api, app.manifest(api, name), held=True) for api, name in existing]


def _with_workload_stopped(children: list[Child], workload: Child) -> list[Child]:
    if workload.api == POD:
        return [child for child in children if child.ref != workload.ref]
    kept = tuple(field for field in workload.live_fields if field != "spec.replicas")
    stopped = replace(workload, manifest=replaced(workload.manifest, "spec.replicas", 0), live_fields=kept)
    return [stopped if child is workload else child for child in children]
