"""Whether a workload has rolled out and, if not, why."""

from collections.abc import Iterator
from dataclasses import replace

from upkeep.components.api import Json
from upkeep.components.documents import condition, dig
from upkeep.components.health import Health, State
from upkeep.components.kind import Live

_STARTING = {"ContainerCreating", "PodInitializing"}
_PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}


def deployment_health(deployment: Json | None, live: Live) -> Health:
    if deployment is None:
        return _waiting("RollingOut", "waiting for the Deployment")
    status = deployment.get("status", {})
    if status.get("observedGeneration", 0) < deployment["metadata"]["generation"]:
        return _waiting("RollingOut", "waiting for the rollout to start")

    wanted = deployment["spec"]["replicas"]
    total, updated, available = (status.get(key, 0) for key in ("replicas", "updatedReplicas", "availableReplicas"))
    if total == updated == available == wanted:
        return Health(State.READY, "RolledOut", f"{available} of {wanted} pods are available")

    if (failure := condition(deployment, "ReplicaFailure")).get("status") == "True":
        health = _waiting("PodsRefused", failure["message"])
    else:
        progress = f"{updated} of {wanted} pods are up to date; {available} of {total} are available"
        pods = live.pods(deployment["spec"]["selector"]["matchLabels"])
        health = pod_trouble(pods) or _waiting("RollingOut", progress)
    timed_out = condition(deployment, "Progressing").get("reason") == "ProgressDeadlineExceeded"
    return replace(health, state=State.STALLED) if timed_out else health


def pod_trouble(pods: list[Json]) -> Health | None:
    """Why the newest troubled pod cannot run, if any cannot."""
    for pod in sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"], reverse=True):
        if "deletionTimestamp" not in pod["metadata"]:
            for reason, cause in _troubles(pod):
                return _waiting(reason, f"pod {pod['metadata']['name']} {cause}")
    return None


def _troubles(pod: Json) -> Iterator[tuple[str, str]]:
    if (scheduled := condition(pod, "PodScheduled")).get("reason") == "Unschedulable":
        yield "Unschedulable", f"cannot be scheduled: {scheduled.get('message', '')}"
    for group in ("initContainerStatuses", "containerStatuses"):
        for container in dig(pod, "status", group, default=[]):
            yield from _container_troubles(container)


def _container_troubles(container: Json) -> Iterator[tuple[str, str]]:
    waiting = dig(container, "state", "waiting", default={})
    reason = waiting.get("reason")
    # Between two back-offs a crashing container is briefly `terminated`, not `waiting`.
    ended = dig(container, "state", "terminated", default={})
    if reason in _PULL_FAILURES:
        yield "ImagePullFailed", f"cannot pull image {container['image']}"
    elif reason == "CrashLoopBackOff" or ended.get("exitCode"):
        end = ended or dig(container, "lastState", "terminated", default={})
        detail = (end.get("message") or end.get("reason", "Error")).strip()[-300:]
        yield (
            "CrashLoop",
            f"keeps failing: {container['name']} ended with exit code {end.get('exitCode')} ({detail})",
        )
    elif reason and reason not in _STARTING:
        yield reason, f"cannot start: {waiting.get('message', reason)}"


def _waiting(reason: str, message: str) -> Health:
    return Health(State.RECONCILING, reason, message)
