"""Builds an autoscaler's metrics."""

from upkeep.kube.documents import compact
from upkeep.kube.types import Json


def utilization_metrics(cpu: int | None, memory: int | None) -> list[Json]:
    """Returns the targets, in percent of the request. Without any, it is 80% of the CPU."""
    targets = compact(cpu=cpu or None, memory=memory or None) or {"cpu": 80}
    return [
        {"type": "Resource", "resource": {"name": name, "target": {"type": "Utilization", "averageUtilization": share}}}
        for name, share in targets.items()
    ]
