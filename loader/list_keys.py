"""Says which entry of a list an override's entry stands for."""

from collections.abc import Sequence
from typing import Any

from upkeep.components.schema.pod_fields import DIRECTIVE, MERGE_KEYS
from upkeep.kube.documents import dig

Key = tuple[str, ...]
"""The fields that identify an entry. An override must give the first, and may leave out the others."""

_NAME: Key = ("name",)
_REFERENCE: Key = ("name", "namespace", "kind", "group", "sectionName", "port")
# By the list's field, in order of preference: those of a pod, then of other objects and of the kinds' specs.
_KEYS: dict[str, Sequence[Key]] = {field: [(key,)] for field, key in MERGE_KEYS.items()} | {
    "ports": [_NAME, ("containerPort", "protocol"), ("port", "protocol")],
    "topologySpreadConstraints": [("topologyKey", "whenUnsatisfiable")],
    "volumeMounts": [("mountPath",), _NAME],
    "backendRefs": [_REFERENCE],
    "parentRefs": [_REFERENCE],
    "subjects": [("name", "namespace", "kind")],
    "envs": [_NAME],
    "extraPorts": [_NAME, ("containerPort",)],
    "filesFrom": [("mountPath",)],
}


def keys_of(field: str, old: list[Any], patch: list[Any]) -> Sequence[Key]:
    """Returns the keys by which two lists merge, or none. Any list merges by `name` if no name repeats in it."""
    if not all(isinstance(entry, dict) for entry in (*old, *patch)):
        return []
    known = _KEYS.get(field, [])
    # A custom resource may use one of these fields for entries of another shape.
    if known and all(DIRECTIVE in entry or any(key[0] in entry for key in known) for entry in old):
        return known
    if _has_unique_names(old) and _has_unique_names(patch):
        return [_NAME]
    return []


def matches(field: str, keys: Sequence[Key], wanted: dict[str, Any], entries: dict[int, Any]) -> list[int]:
    """Returns the positions of the entries that `wanted` may stand for."""
    for key in keys:
        if key[0] not in wanted:
            continue
        exact = [at for at, entry in entries.items() if _identity(entry, key) == _identity(wanted, key)]
        found = exact or [at for at, entry in entries.items() if _agrees(entry, wanted, key)]
        # A port's name is as unique as its number, while a volume may be mounted many times.
        if found or field == "volumeMounts":
            return found
    return []


def _has_unique_names(entries: list[Any]) -> bool:
    names = {entry["name"] for entry in entries if isinstance(dig(entry, "name"), str)}
    return len(names) == len(entries)


def _identity(entry: dict[str, Any], key: Key) -> list[Any]:
    return [_value(entry, field) for field in key]


def _agrees(entry: dict[str, Any], wanted: dict[str, Any], key: Key) -> bool:
    """Tells whether the two have the key's first field in common, and differ in no other that both give."""
    shared = [field for field in key if wanted.get(field) is not None and _value(entry, field) is not None]
    return key[0] in shared and all(_value(entry, field) == wanted[field] for field in shared)


def _value(entry: dict[str, Any], field: str) -> Any:
    return entry.get(field, "TCP" if field == "protocol" else None)
