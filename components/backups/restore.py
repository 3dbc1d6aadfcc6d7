"""Renders the Job that restores a volume, and says how far it is."""

from dataclasses import replace
from typing import Any

from upkeep.components.backups.spec import RestoreFrom
from upkeep.components.backups.volume import AppVolume, host, job_spec
from upkeep.components.core.app import SYNC_REQUESTED_AT, App, Live
from upkeep.components.core.child import Child
from upkeep.components.core.status import Health, State
from upkeep.components.workloads.config_hash import roll_annotation
from upkeep.components.workloads.jobs import failure, has_succeeded, is_running, job_name, last_output, result_message
from upkeep.components.workloads.rollout import start_trouble, workload_trouble
from upkeep.kube.documents import compact, dig
from upkeep.kube.types import CLAIM, DEPLOYMENT, JOB, POD, SECRET, STATEFUL_SET

RESTORED = "upkeep.dev/restored"
"""On a claim under the daemon: what its restore did. It then never runs again."""
RESTORING = "upkeep.dev/restoring"
"""On the claim until then. Removing the field must not start the app on half its data."""
NOTHING_RESTORED = "the volume was in use or not empty, so nothing was restored"


def restore_name(app_name: str) -> str:
    return job_name(app_name, "restore")


def job(kind: str, volume: AppVolume, source: RestoreFrom) -> Child:
    app, name = volume.app, restore_name(volume.app.name)
    namespace, _, source_name = (source.source or app.name).rpartition("/")
    options = compact(host=host(namespace or app.namespace, kind, source_name), snapshot=source.snapshot)
    template = volume.template("restore", source, options, automount_service_account_token=False)
    made = Child(JOB, app.manifest(JOB, name, spec=job_spec(template, retries=6)), awaited=True)
    if (live := app.live) is None:
        return replace(made, runs_first=True, hashed="once")
    # An edit to the Secret or the spec, or `upkeep sync`, replaces a Job that has failed.
    notes = roll_annotation(template["spec"], live, None) | {SYNC_REQUESTED_AT: app.annotations.get(SYNC_REQUESTED_AT)}
    waits = is_running(live.child(JOB, name)) or not live.lookup(SECRET, source.secret)
    return replace(made.marked(annotations=compact(**notes)), held=waits)


def result(app: App[Any], live: Live) -> str | None:
    """Returns what the restore did, once it has succeeded."""
    for claim in live.children(CLAIM):
        if recorded := dig(claim, "metadata", "annotations", RESTORED):
            return str(recorded)
    has_workload = any(map(live.children, (DEPLOYMENT, POD, STATEFUL_SET)))
    if has_workload and live.children(CLAIM) and not unfinished(live):
        return NOTHING_RESTORED
    current = live.child(JOB, restore_name(app.name))
    if not (current and has_succeeded(current)):
        return None
    return result_message(live.pods(current["spec"]["selector"]["matchLabels"])) or "restored"


def unfinished(live: Live) -> str | None:
    """Returns the name of the claim whose restore has begun and not succeeded."""
    marked = (claim for claim in live.children(CLAIM) if dig(claim, "metadata", "annotations", RESTORING))
    return next((claim["metadata"]["name"] for claim in marked), None)


def abandoned(app: App[Any], live: Live) -> Health | None:
    if app.spec.restore_from or not (claim := unfinished(live)):
        return None
    command = f"kubectl annotate pvc {claim} -n {app.namespace} {RESTORING}-"
    message = f"its restore never finished; put the field back, or start with what is there by `{command}`"
    return Health(State.STALLED, "RestoreUnfinished", message)


def obstacle(app: App[Any], live: Live) -> Health | None:
    """Returns why the app waits, for a restore that has not succeeded yet."""
    name, secret = restore_name(app.name), app.spec.restore_from.secret
    if not live.lookup(SECRET, secret):
        return Health(State.STALLED, "SecretMissing", f"the restore needs Secret {secret}, which does not exist")
    if (current := live.child(JOB, name)) is None:
        return Health(State.RECONCILING, "Restoring", f"waiting for Job {name}") if live.children(CLAIM) else None
    pods = live.pods(current["spec"]["selector"]["matchLabels"])
    if cause := failure(current):
        advice = "fix the Secret or the spec, or run `upkeep sync`"
        return Health(
            State.STALLED, "RestoreFailed", f"Job {name} failed; {advice}: {last_output(pods, live) or cause}"
        )
    retry = f", again after {output}" if (output := last_output(pods, live)) else ""
    trouble = start_trouble(pods, live) if pods else workload_trouble(current, pods, live)
    return trouble or Health(State.RECONCILING, "Restoring", f"Job {name} fills the volume{retry}")
