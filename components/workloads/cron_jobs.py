"""Reads how the runs of an app's CronJobs went."""

from collections.abc import Iterator

from upkeep.components.core.app import Live
from upkeep.components.workloads.rollout import start_trouble
from upkeep.kube.types import CRON_JOB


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
