"""Finds the node ports that a run would ask for while another of the stack's Services still holds them."""

from collections.abc import Iterator, Sequence

from upkeep.components.schema.secret_masks import unveiled
from upkeep.kube.documents import dig
from upkeep.kube.node_ports import node_ports, port_taken
from upkeep.kube.types import SERVICE, Json

_SERVICE = "kubernetes:core/v1:Service"


def taken_ports(steps: Sequence[Json]) -> Iterator[tuple[str, bool]]:
    """Yields a message for each, and whether the run is sure to fail. An edit may free the port in time."""
    services = [step for step in steps if _SERVICE in (dig(step, "oldState", "type"), dig(step, "newState", "type"))]
    holders = {
        (_cluster(old), port): step
        for step in services
        for old in [step.get("oldState") or {}]
        for port in node_ports(old.get("outputs"))
    }
    for step in services:
        new = step.get("newState") or {}
        inputs = unveiled(new.get("inputs", {}))
        for port in sorted(node_ports(inputs)):
            if (holder := holders.get((_cluster(new), port))) is None:
                continue
            wants, has = _title(inputs), _title(holder["oldState"]["outputs"])
            if wants != has and port not in node_ports(dig(step, "oldState", "outputs")):
                yield port_taken(port, wants, has), holder["op"] != "update"


def _cluster(state: Json) -> str:
    """Returns the provider's URN. A program may write to several clusters."""
    return str(state.get("provider", "")).rpartition("::")[0]


def _title(service: Json) -> str:
    metadata = service.get("metadata")
    return f"{SERVICE.kind}/{dig(metadata, 'namespace', default='default')}/{dig(metadata, 'name', default='')}"
