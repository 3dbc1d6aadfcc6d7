"""Deletes the children that Pulumi does not. Nothing else in the daemon sends a DELETE for a child."""

from collections.abc import Mapping

from upkeep.kube.client import Client
from upkeep.kube.types import Json, Ref


def prune(client: Client, children: Mapping[Ref, Json]) -> None:
    """Deletes exactly these objects, by UID, and does not wait for them to go."""
    for ref, live in children.items():
        client.delete(ref.api, live)
