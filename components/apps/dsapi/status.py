"""A DSApi's status. The original's three fields fit Apache's own CRD, which prunes the rest."""

from collections.abc import Iterator
from typing import Literal

from upkeep.components.apps.dsapi.children import DEPLOYMENT_NAME, PORT, SERVICE_NAME, Scheduler, schema_job_name
from upkeep.components.apps.dsapi.environment import profile
from upkeep.components.core.app import Live
from upkeep.components.core.status import Condition, Health, Report, Sighting, State, Status
from upkeep.components.workloads.addresses import balancer_address, service_url
from upkeep.components.workloads.rollout import deployment_health, workload_trouble
from upkeep.kube.documents import condition, dig
from upkeep.kube.types import DEPLOYMENT, JOB, SERVICE, Json


class DSApiStatus(Status):
    phase: Literal["", "Creating", "Running", "Failed", "Finished"] | None = None
    """`Running` while Ready, `Failed` while Stalled, else `Creating`. A pause leaves it as it is."""
    control_paused: bool = False
    """Whether the object is paused."""
    replicas: int = 0
    """Pods of any version."""
    url: str | None = None
    """The web interface: by load balancer, else inside the cluster."""

    @staticmethod
    def _from_children(name: str, namespace: str, live: Live) -> Sighting:
        troubles = (_job_trouble(job, live) for job in live.children(JOB))
        health = next(filter(None, troubles), None) or deployment_health(live.child(DEPLOYMENT, DEPLOYMENT_NAME), live)
        return Sighting(health, url(namespace, balancer_address(live.child(SERVICE, SERVICE_NAME))))


def report(app: Scheduler, live: Live) -> Report:
    deployment = live.child(DEPLOYMENT, DEPLOYMENT_NAME)
    available = condition(deployment, "Available")
    status = DSApiStatus(
        replicas=dig(deployment, "status", "replicas", default=0),
        url=url(app.namespace, balancer_address(live.child(SERVICE, SERVICE_NAME))),
        conditions=[Condition.model_validate(available, extra="ignore")] if available else [],
    )
    health = _schema_trouble(app, live) or deployment_health(deployment, live)
    return Report(health, status, list(_warnings(app)))


def url(namespace: str, balancer: str | None) -> str:
    return f"{service_url(SERVICE_NAME, namespace, PORT, balancer)}/dolphinscheduler/ui"


def summary(document: Json, health: Health) -> Json:
    paused = health.reason == "Paused"
    otherwise = dig(document, "status", "phase", default="Creating") if paused else "Creating"
    phase = {State.READY: "Running", State.STALLED: "Failed"}.get(health.state, otherwise)
    return {"phase": phase, "controlPaused": paused or dig(document, "spec", "paused") is True}


def _schema_trouble(app: Scheduler, live: Live) -> Health | None:
    if app.spec.schema_job is None:
        return None
    if (job := live.child(JOB, schema_job_name(app.spec))) is None:
        return Health(State.RECONCILING, "UpgradingSchema", "waiting for an earlier schema Job to finish")
    return _job_trouble(job, live)


def _job_trouble(job: Json, live: Live) -> Health | None:
    if condition(job, "Complete").get("status") == "True":
        return None
    name = job["metadata"]["name"]
    trouble = workload_trouble(job, live.pods(job["spec"]["selector"]["matchLabels"]), live)
    if (failure := condition(job, "Failed")).get("status") == "True":
        cause = trouble.message if trouble else failure.get("message")
        return Health(State.STALLED, "SchemaFailed", f"Job {name} failed: {cause}; delete the Job to run it again")
    return trouble or Health(State.RECONCILING, "UpgradingSchema", f"waiting for Job {name} to finish")


def _warnings(app: Scheduler) -> Iterator[str]:
    if str(app.spec.repository).endswith("dolphinscheduler-master"):
        yield "spec.repository is the master's image, the original's default; use apache/dolphinscheduler-api"
    if not profile(str(app.spec.datasource.url)):
        yield "spec.datasource.url names no database that DolphinScheduler supports, so no profile is set"
