"""Has a Job read the repository's `devcontainer.json`, and pins the result on the StatefulSet.

The file is read again only for another URL, ref or path, and at a restart. So a push never replaces the pod.
"""

import json
from contextlib import suppress
from dataclasses import dataclass

from upkeep.components.apps.devcontainer.controls import restart_stamp
from upkeep.components.apps.devcontainer.devcontainer_json.config import Config, ConfigError
from upkeep.components.apps.devcontainer.devcontainer_json.pin import unpack
from upkeep.components.apps.devcontainer.pod import reader_pod
from upkeep.components.apps.devcontainer.workspace import Devcontainer, parse_config
from upkeep.components.core.app import SYNC_REQUESTED_AT, Live
from upkeep.components.core.child import Child
from upkeep.components.core.status import Health, State
from upkeep.components.schema.model import InvalidSpecError, Problem
from upkeep.components.workloads.jobs import failure, has_succeeded, last_output, result_message
from upkeep.components.workloads.rollout import start_trouble, workload_trouble
from upkeep.kube.documents import compact, dig, digest
from upkeep.kube.types import JOB, Json

PIN = "upkeep.dev/devcontainer"
"""On the StatefulSet: the packed file, and a hash of what it was read for."""
_INPUTS = "upkeep.dev/inputs"
_DEADLINE_SECONDS = _RETRY_SECONDS = 300
_BAD_FILE = 3


@dataclass(frozen=True)
class Reading:
    config: Config | None
    """None until a file has been read."""
    pin: str | None = None
    job: Child | None = None
    obstacle: Health | None = None
    """Why the file is not read yet, or could not be."""

    @property
    def is_under_way(self) -> bool:
        return self.obstacle is not None and self.obstacle.state is State.RECONCILING


def reading(app: Devcontainer, live: Live | None, stateful_set: Json | None) -> Reading:
    if (file := app.spec.devcontainer) is None:
        return Reading(Config())
    if file.inline is not None:
        try:
            return Reading(parse_config(app, file.inline))
        except ConfigError as error:
            raise InvalidSpecError(Problem(("spec", "devcontainer", "inline"), str(error))) from None

    where = [app.spec.workload.git_repository_url, app.spec.git_ref, file.path]
    inputs = digest([*where, restart_stamp(app.annotations, stateful_set)])
    pin, last = dig(stateful_set, "metadata", "annotations", PIN), None
    with suppress(KeyError, TypeError, ValueError):
        last = _parsed(app, json.loads(pin)["file"])
        if json.loads(pin)["inputs"] == inputs:
            return Reading(last, pin)

    # A workspace that exists can be stopped and started, whatever becomes of the file.
    if last is None and stateful_set:
        last = Config(image=stateful_set["spec"]["template"]["spec"]["containers"][0]["image"])
    job = _job(app, inputs, retries=last is None)
    result = _result(job, live)
    if isinstance(result, str):
        try:
            # The Job stays until the pin is written.
            return Reading(_parsed(app, result), json.dumps({"inputs": inputs, "file": result}), job)
        except ConfigError as error:
            result = _unusable(str(error))
    return Reading(last, pin, job, result)


def _parsed(app: Devcontainer, packed: str) -> Config:
    name, text = unpack(packed)
    try:
        return parse_config(app, text)
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from None


def _job(app: Devcontainer, inputs: str, *, retries: bool) -> Child:
    """Returns the Job. Until there is a pod, it runs again by itself. Afterwards that could end a login."""
    labels = {"upkeep.dev/reader": app.name}
    spec = compact(
        activeDeadlineSeconds=_DEADLINE_SECONDS,
        backoffLimit=1,
        podFailurePolicy={"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [_BAD_FILE]}}]},
        ttlSecondsAfterFinished=_RETRY_SECONDS if retries else None,
        template={"metadata": {"labels": labels}, "spec": reader_pod(app)},
    )
    pod = spec["template"] if retries else app.spec.workload.git_secret_name
    notes = {_INPUTS: digest([inputs, pod, app.annotations.get(SYNC_REQUESTED_AT)])}
    return Child(JOB, app.manifest(JOB, f"{app.name}-read", labels=labels, annotations=notes, spec=spec), hashed=notes)


def _result(job: Child, live: Live | None) -> str | Health:
    """Returns the packed file, or why there is none."""
    waiting = Health(State.RECONCILING, "ReadingDevcontainer", f"Job {job.ref.name} reads devcontainer.json")
    current = live.child(JOB, job.ref.name) if live else None
    if not (live and current) or _inputs_of(current) != _inputs_of(job.manifest):
        return waiting
    pods = live.pods(current["spec"]["selector"]["matchLabels"])
    if cause := failure(current):
        return _unusable(last_output(pods, live) or cause)
    if not has_succeeded(current):
        return (start_trouble(pods, live) if pods else workload_trouble(current, pods, live)) or waiting
    return result_message(pods) or _unusable(f"Job {job.ref.name} left no result")


def _inputs_of(job: Json) -> object:
    return dig(job, "metadata", "annotations", _INPUTS)


def _unusable(cause: str) -> Health:
    message = f"cannot use devcontainer.json; fix the cause and run `upkeep sync`: {cause}"
    return Health(State.STALLED, "DevcontainerUnusable", message)
