"""The fields that say how many pods an AppService has, also during a rollout or a drain."""

from typing import Literal

from pydantic import Field

from upkeep.components.schema.container import exactly_one_of
from upkeep.components.schema.fields import CountOrPercent, Positive
from upkeep.components.schema.model import Model, Rule

_ZERO = (0, "0%")


class Autoscaling(Model):
    min_replicas: Positive = 1
    """The fewest pods."""
    max_replicas: Positive
    """The most pods."""
    target_cpu_utilization_percentage: Positive | None = Field(None, alias="targetCPUUtilizationPercentage")
    """The average CPU use to aim for, of the request. 80 if neither target is given."""
    target_memory_utilization_percentage: Positive | None = None
    """The average memory use to aim for, of the request."""

    rules = (
        Rule(
            "maxReplicas",
            "must be at least minReplicas",
            lambda scaling: scaling.min_replicas <= scaling.max_replicas,
            "self.minReplicas <= self.maxReplicas",
        ),
    )


class DisruptionBudget(Model):
    min_available: CountOrPercent | None = None
    """How many pods must stay up during a drain."""
    max_unavailable: CountOrPercent | None = None
    """How many pods a drain may take down at once."""

    rules = (exactly_one_of(min_available="minAvailable", max_unavailable="maxUnavailable"),)


class RollingUpdate(Model):
    max_surge: CountOrPercent | None = None
    """How many pods above `size` a rollout may start. 25% if absent."""
    max_unavailable: CountOrPercent | None = None
    """How many pods below `size` a rollout may leave. 25% if absent from a `strategy`, and 0 without one."""

    rules = (
        Rule(
            "maxUnavailable",
            "cannot be 0 when maxSurge is 0",
            lambda update: not (update.max_surge in _ZERO and update.max_unavailable in _ZERO),
        ),
    )


class Strategy(Model):
    type: Literal["RollingUpdate", "Recreate"] = "RollingUpdate"
    """`Recreate` stops all old pods before a new one starts."""
    rolling_update: RollingUpdate | None = None
    """The pace of a rolling update."""

    rules = (
        Rule(
            "rollingUpdate",
            "cannot stand beside type Recreate",
            lambda strategy: not (strategy.type == "Recreate" and strategy.rolling_update),
            "!(self.type == 'Recreate' && has(self.rollingUpdate))",
        ),
    )
