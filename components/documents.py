"""Reading and building the JSON documents that Kubernetes speaks."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from upkeep.components.api import Json


def dig(document: Any, *path: str, default: Any = None) -> Any:
    """The value at `path`, or `default` where any step is absent."""
    for key in path:
        if not isinstance(document, dict) or document.get(key) is None:
            return default
        document = document[key]
    return document


def compact(**fields: Any) -> Json:
    """A mapping of the fields that have a value: what we set, we own, so we set nothing needlessly."""
    return {
        key: value
        for key, value in fields.items()
        if value is not None and not (isinstance(value, list | dict) and not value)
    }


def replaced(document: Json, path: str, value: Any) -> Json:
    """A copy with the dotted `path` set to `value`, or removed if `value` is None."""
    key, _, rest = path.partition(".")
    if rest and value is None and key not in document:
        return document
    if rest:
        return {**document, key: replaced(document.get(key, {}), rest, value)}
    others = {name: old for name, old in document.items() if name != key}
    return others if value is None else {**others, key: value}


def without(document: Json, paths: Iterable[str]) -> Json:
    for path in paths:
        document = replaced(document, path, None)
    return document


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def condition(document: Json | None, type_: str) -> Json:
    """The status condition of that type, or an empty mapping."""
    conditions = dig(document, "status", "conditions", default=[])
    return next((entry for entry in conditions if entry.get("type") == type_), {})
