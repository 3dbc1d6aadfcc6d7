"""Finds the node ports that a stack asks for while another Service holds them."""

from collections.abc import Iterator, Mapping

from upkeep.components.program.state import resolved
from upkeep.kube.client import Client
from upkeep.kube.errors import ApiError
from upkeep.kube.node_ports import node_ports, port_taken
from upkeep.kube.types import SERVICE, Json, Ref


def taken_ports(client: Client, services: Mapping[Ref, Json], existing: Mapping[Ref, Json]) -> Iterator[str]:
    """Yields a message for each. A dry run does not find them, and Pulumi deletes only after it has created."""
    wanted = {
        port: ref
        for ref, manifest in services.items()
        for port in node_ports({"spec": resolved(manifest.get("spec"))}) - node_ports(existing.get(ref))
    }
    for holder in _services(client, {ref.namespace for ref in wanted.values()}) if wanted else ():
        for port in sorted(node_ports(holder) & wanted.keys()):
            yield port_taken(port, wanted[port].title, Ref.to(SERVICE, holder).title)


def _services(client: Client, namespaces: set[str]) -> list[Json]:
    """Lists those of the whole cluster or, without that permission, of these namespaces."""
    found = []
    for namespace in ("", *filter(None, namespaces)):
        try:
            found += client.select(SERVICE, namespace)
        except ApiError:
            continue
        if not namespace:
            break
    return found
