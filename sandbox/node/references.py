"""The Secrets and ConfigMaps that a pod cannot start without."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from upkeep.sandbox.api import Api, Json


class Reference(NamedTuple):
    kind: str
    name: str
    key: str | None = None


def of_container(container: Json) -> Iterator[Reference]:
    for source in container.get("envFrom", []):
        yield from _required(source.get("secretRef"), source.get("configMapRef"))
    for variable in container.get("env", []):
        source = variable.get("valueFrom", {})
        yield from _required(source.get("secretKeyRef"), source.get("configMapKeyRef"))


def of_volumes(spec: Json) -> Iterator[Reference]:
    for volume in spec.get("volumes", []):
        # Admission adds this one to every pod, and its ConfigMap always follows within moments.
        if volume["name"].startswith("kube-api-access-"):
            continue
        for source in volume.get("projected", {}).get("sources", [volume]):
            yield from _required(source.get("secret"), source.get("configMap"))


def first_missing(api: Api, namespace: str, references: Iterable[Reference]) -> str | None:
    """Returns the kubelet's message for the first missing reference, if any."""
    for kind, name, key in references:
        found = api.find(f"/api/v1/namespaces/{namespace}/{kind.lower()}s/{name}")
        if found is None:
            return f'{kind.lower()} "{name}" not found'
        if key is not None and key not in found.get("data", {}):
            return f"couldn't find key {key} in {kind} {namespace}/{name}"
    return None


def _required(secret: Json | None, config_map: Json | None) -> Iterator[Reference]:
    for kind, source in (("Secret", secret), ("ConfigMap", config_map)):
        if source and not source.get("optional"):
            yield Reference(kind, source.get("secretName") or source["name"], source.get("key"))
