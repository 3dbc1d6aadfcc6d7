"""Hashes the Secrets and ConfigMaps that a pod reads, so that it restarts when they change."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from upkeep.components.core.app import Live
from upkeep.kube.documents import dig, digest
from upkeep.kube.types import CONFIG_MAP, SECRET, Api, Json

REFERENCES = "upkeep.dev/references"


class Use(NamedTuple):
    api: Api
    name: str
    key: str | None
    """None stands for all keys."""
    optional: bool
    mounted: bool = False


def uses(pod: Json) -> Iterator[Use]:
    """Yields the Secrets and ConfigMaps that a pod spec's variables and volumes refer to."""
    for container in (*pod.get("initContainers", []), *pod["containers"]):
        sources = [*container.get("envFrom", []), *(env.get("valueFrom", {}) for env in container.get("env", []))]
        for source in sources:
            for api, prefix in ((SECRET, "secret"), (CONFIG_MAP, "configMap")):
                if ref := source.get(f"{prefix}Ref") or source.get(f"{prefix}KeyRef"):
                    yield Use(api, ref["name"], ref.get("key"), ref.get("optional", False))
    for volume in pod.get("volumes", []):
        for source in dig(volume, "projected", "sources", default=[volume]):
            for api, field in ((SECRET, "secret"), (CONFIG_MAP, "configMap")):
                if ref := source.get(field):
                    yield Use(api, ref.get("secretName") or ref["name"], None, ref.get("optional", False), True)


def roll_annotation(pod: Json, live: Live | None, workload: Json | None, own: Collection[str] = ()) -> dict[str, str]:
    """Returns a pod template annotation that changes with the values that the pod reads.

    `workload` is the live one, and `own` names the app's own Secrets, which are left out. While a required
    value is missing the annotation is kept, since new pods could not start.
    """
    used = [use for use in uses(pod) if not (use.api == SECRET and use.name in own)]
    if live is None or not used:
        return {}
    values = [_value(use, live.lookup(use.api, use.name)) for use in used]
    current = dig(workload, "spec", "template", "metadata", "annotations", REFERENCES)
    missing = any(value is None and not use.optional for use, value in zip(used, values, strict=True))
    return {REFERENCES: current if missing and current else digest(values)}


def _value(use: Use, source: Json | None) -> object:
    data = dig(source, "data", default={}) | (dig(source, "binaryData", default={}) if use.mounted else {})
    if source is None or (use.key and use.key not in data):
        return None
    # With the UID as a salt, those who may read only the Deployment cannot guess a value from the hash.
    return source["metadata"]["uid"], data[use.key] if use.key else data
