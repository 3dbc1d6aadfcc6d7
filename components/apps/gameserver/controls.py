"""Turns a game server on and off."""

from upkeep.kube.documents import dig
from upkeep.kube.types import Json


def switch(document: Json, on: bool) -> Json:
    """Returns the patch that turns the server on or off."""
    server = dig(document, "spec", "server", default={})
    # Beside the "true" that kubectl makes of a bare `on`, an `on` of ours would override the manifest from then on.
    keys = [key for key in ("on", "true") if server.get(key) is not None] or ["on"]
    return {} if bool(server.get(keys[0])) == on else {"spec": {"server": dict.fromkeys(keys, on)}}
