"""The names of what `sleep` adds to an app."""

from upkeep.components.workloads.jobs import job_name

KEEP_AWAKE = "upkeep.dev/keep-awake"
"""On the custom resource: while it is `true`, the app does not sleep."""
ADDRESS_NODE = "upkeep.dev/address-node"
"""On the ConfigMap: the node whose address the status gives."""
MONITOR = "idle-monitor"
"""The container in the app's pods."""


def waker_name(app_name: str) -> str:
    """Returns the name of the waker's Deployment, ConfigMap, ServiceAccount, Role and RoleBinding."""
    return job_name(app_name, "waker")


def direct_name(app_name: str) -> str:
    """Returns the name of the Service that always leads to the app."""
    return job_name(app_name, "direct")


def monitors_name(app_name: str) -> str:
    """Returns the name of the headless Service that lists the app's pods."""
    return job_name(app_name, "monitors")


def waker_labels(app_name: str) -> dict[str, str]:
    return {"upkeep.dev/waker-of": app_name}
