"""Renders the Jobs and CronJobs of an AppService."""

from collections.abc import Iterator

from upkeep.components.apps.appservice.pods import WebApp, job_template, selector
from upkeep.components.apps.appservice.spec.jobs import CronJob, Job
from upkeep.components.core.app import Live
from upkeep.components.core.child import Child
from upkeep.components.workloads.jobs import job_name
from upkeep.components.workloads.rollout import start_trouble
from upkeep.kube.documents import compact
from upkeep.kube.types import CRON_JOB, Json


def job_spec(app: WebApp, job: Job) -> Json:
    return compact(
        backoffLimit=job.backoff_limit,
        activeDeadlineSeconds=job.active_deadline_seconds,
        template=job_template(app, job),
    )


def cron_job(app: WebApp, job: CronJob) -> Child:
    spec = {
        "schedule": job.schedule,
        "timeZone": job.time_zone,
        "concurrencyPolicy": job.concurrency_policy,
        "suspend": job.suspend,
        "jobTemplate": {"spec": job_spec(app, job)},
    }
    return Child(CRON_JOB, app.manifest(CRON_JOB, job_name(app.name, job.name), labels=selector(app), spec=spec))


def failed_runs(live: Live) -> Iterator[str]:
    """Yields a warning for each CronJob whose last run has ended without success, or cannot start."""
    # That of backups has no such label, and a status of its own.
    for found in (each for each in live.children(CRON_JOB) if "app" in each["metadata"].get("labels", {})):
        status = found.get("status", {})
        if not status.get("active") and status.get("lastScheduleTime", "") > status.get("lastSuccessfulTime", ""):
            yield f"the last run of CronJob {found['metadata']['name']} did not succeed"
        for name in (run["name"] for run in status.get("active", [])):
            if trouble := start_trouble(live.pods({"job-name": name}), live):
                yield f"{trouble.message}; later runs may wait until you delete Job {name}"
