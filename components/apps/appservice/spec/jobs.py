"""The fields of the commands that an AppService runs beside its pods."""

from typing import Literal

from pydantic import Field

from upkeep.components.schema.fields import Count, DnsLabel, Positive
from upkeep.components.schema.model import Model
from upkeep.components.workloads.schedules import Schedule, TimeZone


class Job(Model):
    command: list[str] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""
    backoff_limit: Count = 0
    """How often a failed run is tried again."""
    active_deadline_seconds: Positive | None = None
    """Ends a run that takes longer, as failed."""
    mount_storage: bool = False
    """Mounts the app's `storage` too."""


class CronJob(Job):
    name: DnsLabel
    """Follows the app's name in the CronJob's."""
    schedule: Schedule
    """In cron's format, such as `30 2 * * *`."""
    time_zone: TimeZone = "Etc/UTC"
    """The schedule's time zone, such as `Europe/Berlin`."""
    concurrency_policy: Literal["Forbid", "Allow", "Replace"] = "Forbid"
    """What happens when a run is due while the last one goes on."""
    suspend: bool = False
    """Starts no more runs."""
