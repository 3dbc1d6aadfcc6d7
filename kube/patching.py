"""Patches an object whose controller may be writing its status at the same moment."""

from collections.abc import Callable

from upkeep.kube.client import Client
from upkeep.kube.errors import ApiError
from upkeep.kube.types import Json, Ref

_ATTEMPTS = 5


def amend(client: Client, ref: Ref, live: Json, changes: Callable[[Json], Json]) -> None:
    """Merges `changes(live)`, if any, into exactly the version that they were computed from. Retries a conflict."""
    for retries_left in reversed(range(_ATTEMPTS)):
        if not (patch := changes(live)):
            return
        metadata = patch.get("metadata", {}) | {"resourceVersion": live["metadata"]["resourceVersion"]}
        try:
            client.patch(ref, patch | {"metadata": metadata})
            return
        except ApiError as error:
            fresh = client.get(ref) if error.code == 409 and retries_left else None
            if fresh is None or fresh["metadata"]["uid"] != live["metadata"]["uid"]:
                raise
            live = fresh
