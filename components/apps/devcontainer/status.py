"""A DevcontainerApp's status: whether it runs, and how to reach it."""

from collections.abc import Iterator

from upkeep.components.apps.devcontainer.claims import claim_spec
from upkeep.components.apps.devcontainer.controls import DESIRED_REPLICAS, replicas
from upkeep.components.apps.devcontainer.spec import DevcontainerAppSpec
from upkeep.components.core.app import App, Live
from upkeep.components.core.status import Health, Report, Sighting, State, Status
from upkeep.components.schema.model import Model
from upkeep.components.workloads import volumes
from upkeep.components.workloads.addresses import node_address
from upkeep.components.workloads.rollout import stateful_set_health
from upkeep.kube.documents import dig
from upkeep.kube.types import CLAIM, NODE, POD, SERVICE, STATEFUL_SET, Json


class AssignedPort(Model):
    name: str | None = None
    """The Service port's name."""
    container_port: int = 0
    """The port in the container."""
    service_port: int = 0
    """The Service's port."""
    node_port: int = 0
    """The port on every node."""


class DevcontainerAppStatus(Status):
    ready: bool = False
    """Whether the condition `Ready` is true."""
    node_port_assigned: int = 0
    """The node port of SSH; 0 until it is known."""
    extra_ports_assigned: list[AssignedPort] = []
    """The Service's other ports, in order."""
    ssh_host: str | None = None
    """The external address of the pod's node, else its internal one. Absent while stopped."""
    ssh_command: str | None = None
    """The command that logs in. Absent while stopped."""

    @staticmethod
    def _from_children(name: str, namespace: str, live: Live) -> Sighting:
        stateful_set = live.child(STATEFUL_SET, name)
        desired = dig(stateful_set, "spec", "replicas", default=0)
        return Sighting(_health(stateful_set, desired, live), _status(name, desired, live).ssh_command)


def report(app: App[DevcontainerAppSpec], live: Live) -> Report:
    desired = replicas(app.annotations)
    health = _health(live.child(STATEFUL_SET, app.name), desired, live)
    return Report(health, _status(app.name, desired, live), list(_warnings(app, live)))


def _status(name: str, desired: int, live: Live) -> DevcontainerAppStatus:
    ssh, *extras = dig(live.child(SERVICE, name), "spec", "ports") or [{}]
    port, host = ssh.get("nodePort", 0), _host(name, live) if desired else None
    return DevcontainerAppStatus(
        node_port_assigned=port,
        extra_ports_assigned=[_assigned(extra) for extra in extras],
        ssh_host=host,
        ssh_command=f"ssh -p {port} root@{host}" if host and port else None,
    )


def _health(stateful_set: Json | None, desired: int, live: Live) -> Health:
    if stateful_set is None:
        return Health(State.RECONCILING, "RollingOut", "waiting for the StatefulSet")
    if desired:
        return stateful_set_health(stateful_set, live)
    status = stateful_set.get("status", {})
    if status.get("replicas") or status.get("observedGeneration", 0) < stateful_set["metadata"]["generation"]:
        return Health(State.RECONCILING, "Stopping", "waiting for the pods to end")
    return Health(State.IDLE, "Stopped", f"remove the annotation {DESIRED_REPLICAS} to start it")


def _host(name: str, live: Live) -> str | None:
    node = dig(live.lookup(POD, f"{name}-0"), "spec", "nodeName")
    return node_address(live.lookup(NODE, node)) if node else None


def _assigned(port: Json) -> AssignedPort:
    target = port.get("targetPort")
    return AssignedPort(
        name=port.get("name"),
        container_port=target if isinstance(target, int) else 0,
        service_port=port["port"],
        node_port=port.get("nodePort", 0),
    )


def _warnings(app: App[DevcontainerAppSpec], live: Live) -> Iterator[str]:
    workload, desired = app.spec.workload, claim_spec(app.spec.storage)
    if not (workload.ssh_public_key_list or workload.ssh_public_key_secret_name):
        yield "no one can log in; set sshPublicKeyList or sshPublicKeySecretName"
    for claim in sorted(live.children(CLAIM), key=lambda claim: claim["metadata"]["name"]):
        yield from volumes.warnings(claim, desired, live)
