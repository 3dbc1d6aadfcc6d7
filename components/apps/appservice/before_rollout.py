"""Runs an AppService's `beforeRollout` Job once for each change to its inputs, and holds the rollout until then.

The daemon remembers nothing: the Job and the Deployment each carry the hash of the inputs that they were made for.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from upkeep.components.apps.appservice.jobs import job_spec
from upkeep.components.apps.appservice.pods import WebApp, job_template, selector, without_own_files
from upkeep.components.apps.appservice.spec.jobs import Job
from upkeep.components.core.app import SYNC_REQUESTED_AT, Live
from upkeep.components.core.child import Child
from upkeep.components.core.status import Health, State
from upkeep.components.workloads.config_hash import roll_annotation, uses
from upkeep.components.workloads.jobs import failure, has_succeeded, is_running, job_name, last_output
from upkeep.components.workloads.rollout import start_trouble, workload_trouble
from upkeep.kube.documents import compact, dig, digest, replaced
from upkeep.kube.types import (
    AUTOSCALER,
    CRON_JOB,
    DEPLOYMENT,
    DISRUPTION_BUDGET,
    HTTP_ROUTE,
    INGRESS,
    JOB,
    SERVICE,
    Json,
    Ref,
)

_INPUTS = "upkeep.dev/before-rollout"
# As long as a Deployment may make no progress.
_START_DEADLINE = timedelta(seconds=600)
_SEEN = ("image", "command", "args", "env", "envFrom", "volumeMounts")
_WITH_NEW_PODS = (DEPLOYMENT, CRON_JOB)
_WAITING = (*_WITH_NEW_PODS, AUTOSCALER, DISRUPTION_BUDGET, HTTP_ROUTE, INGRESS, SERVICE)


def with_job(app: WebApp, job: Job, deployment: Child, children: list[Child]) -> list[Child]:
    """Returns the Job and the children. Under the daemon, those that must wait for it are held."""
    spec = job_spec(app, job)
    inputs = _inputs(spec["template"]["spec"])
    if references := roll_annotation(without_own_files(inputs), app.live, None):
        notes = dig(spec, "template", "metadata", "annotations", default={}) | references
        spec = replaced(spec, "template.metadata.annotations", notes)
    made = Child(JOB, app.manifest(JOB, _name(app), labels=selector(app), spec=spec), awaited=True)
    if (live := app.live) is None:
        return [replace(made, runs_first=True, hashed=inputs), *children]

    mark = digest([inputs, references])
    current = live.child(JOB, _name(app))
    if _mark_of(live.child(DEPLOYMENT, app.name)) == mark or (_mark_of(current) == mark and has_succeeded(current)):
        # After a revert, the Job of the abandoned change goes once it has ended.
        kept = [replace(made, held=True)] if is_running(current) or _mark_of(current) == mark else []
        return [*kept, *(one.marked(annotations={_INPUTS: mark}) if one is deployment else one for one in children)]

    # An edit to its pod, or `upkeep sync`, changes the Job's spec hash, which replaces one that failed or cannot start.
    notes = compact(**{_INPUTS: mark, SYNC_REQUESTED_AT: app.annotations.get(SYNC_REQUESTED_AT)})
    waits = is_running(current) or bool(_missing_source(app, job, live))
    return [replace(made.marked(annotations=notes), held=waits), *_held(app, children, live)]


def health(app: WebApp, live: Live) -> Health | None:
    """Returns why the rollout waits, if it does."""
    if not (job := app.spec.before_rollout):
        return None
    if missing := _missing_source(app, job, live):
        return missing
    current = live.child(JOB, name := _name(app))
    if current is None or has_succeeded(current):
        return None
    pods = live.pods(current["spec"]["selector"]["matchLabels"])
    if cause := failure(current):
        message = (
            f"Job {name} failed; fix the cause, or delete the Job to run it again: {last_output(pods, live) or cause}"
        )
        return Health(State.STALLED, "BeforeRolloutFailed", message)
    if not (trouble := start_trouble(pods, live) if pods else workload_trouble(current, pods, live)):
        return Health(State.RECONCILING, "BeforeRollout", f"waiting for Job {name} to finish")
    age = datetime.now(UTC) - datetime.fromisoformat(current["metadata"]["creationTimestamp"])
    return replace(trouble, state=State.STALLED) if age > _START_DEADLINE else trouble


def _name(app: WebApp) -> str:
    return job_name(app.name, "before-rollout")


def _inputs(pod: Json) -> Json:
    """Returns the part of the Job's pod that its command can see."""
    main = {key: value for key, value in pod["containers"][0].items() if key in _SEEN}
    mounted = {mount["name"] for mount in main.get("volumeMounts", [])}
    return {"containers": [main], "volumes": [volume for volume in pod.get("volumes", []) if volume["name"] in mounted]}


def _mark_of(live: Json | None) -> str | None:
    mark: str | None = dig(live, "metadata", "annotations", _INPUTS)
    return mark


def _held(app: WebApp, children: list[Child], live: Live) -> list[Child]:
    """Leaves every existing child as it is, since a new port or path may not suit the old pods."""
    existing = [Ref.to(api, found) for api in _WAITING for found in live.children(api)]
    new = [replace(child, held=child.api in _WITH_NEW_PODS) for child in children if child.ref not in existing]
    return new + [Child(ref.api, app.manifest(ref.api, ref.name), held=True) for ref in existing]


def _missing_source(app: WebApp, job: Job, live: Live) -> Health | None:
    """Names a Secret or ConfigMap to wait for. Its arrival changes the inputs, which would run the Job twice."""
    for use in uses(without_own_files(_inputs(job_template(app, job)["spec"]))):
        if not use.optional and live.lookup(use.api, use.name) is None:
            message = f"Job {_name(app)} needs {use.api.kind} {use.name}, which does not exist"
            return Health(State.RECONCILING, f"{use.api.kind}Missing", message)
    return None
