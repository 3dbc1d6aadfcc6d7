"""The sandbox's own access to its API server.

Plain JSON over urllib3: importing the `kubernetes` package would triple the simulated node's memory.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import urllib3

Json = dict[str, Any]


class ApiError(Exception):
    """A refused request, or with `status` 0 one that got no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, server: str, pki: Path) -> None:
        self._pool = urllib3.connection_from_url(
            server,
            ca_certs=str(pki / "ca.crt"),
            cert_file=str(pki / "admin.crt"),
            key_file=str(pki / "admin.key"),
            maxsize=8,
            retries=False,
        )

    def close(self) -> None:
        self._pool.close()

    def request(self, method: str, path: str, body: Json | None = None) -> bytes:
        try:
            response = self._pool.request(method, path, json=body, timeout=30)
        except urllib3.exceptions.HTTPError as error:
            raise ApiError(0, f"{method} {path}: {error}") from error
        if response.status >= 400:
            raise ApiError(response.status, f"{method} {path}: {response.data.decode(errors='replace')}")
        return response.data

    def get(self, path: str) -> Json:
        found: Json = json.loads(self.request("GET", path))
        return found

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def ensure(self, collection: str, body: Json) -> None:
        """Creates an object unless its name is taken."""
        try:
            self.request("POST", collection, body)
        except ApiError as error:
            if error.status != 409:
                raise

    def delete(self, resource: str, obj: Json) -> None:
        """Deletes the object at once, by UID, so that a new one of the same name is safe."""
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": obj["metadata"]["uid"]}}
        self.request("DELETE", _path(resource, obj), options)

    def replace(self, resource: str, obj: Json) -> None:
        self.request("PUT", _path(resource, obj), obj)

    def set_status(self, resource: str, obj: Json, status: Json) -> None:
        """Writes the status if it differs. A stale `obj` gives a conflict, so no one's write is undone."""
        if status != obj["status"]:
            self.request("PUT", f"{_path(resource, obj)}/status", obj | {"status": status})

    def follow(self, resource: str) -> Iterator[Json]:
        """Yields an event for every object of a core resource, then for each change, until the watch ends."""
        # With no resourceVersion, a watch begins with the current state.
        path = f"/api/v1/{resource}?watch=true"
        try:
            timeout = urllib3.Timeout(connect=5, read=None)
            with self._pool.request("GET", path, preload_content=False, timeout=timeout) as response:
                if response.status != 200:
                    raise ApiError(response.status, f"GET {path}: {response.reason}")
                for event in map(json.loads, response):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"]["code"], f"GET {path}: {event['object']['message']}")
                    yield event
        except urllib3.exceptions.HTTPError as error:
            raise ApiError(0, f"GET {path}: {error}") from error


def _path(resource: str, obj: Json) -> str:
    metadata = obj["metadata"]
    scope = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/api/v1{scope}/{resource}/{metadata['name']}"
