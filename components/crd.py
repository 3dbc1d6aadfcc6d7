"""Derives a kind's CustomResourceDefinition from its models."""

from typing import Any

from upkeep.components.api import CRD, Json
from upkeep.components.documents import compact
from upkeep.components.kind import Kind
from upkeep.components.model import Model

# JSON Schema keywords that a structural schema has no place for.
_UNSUPPORTED = {"$defs", "propertyNames", "title"}
_READY = '.status.conditions[?(@.type=="Ready")]'


def definition(kind: Kind[Any]) -> Json:
    api, spec = kind.api, structural_schema(kind.spec)
    schema = {
        "type": "object",
        "description": kind.spec.__doc__,
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object", "properties": {"name": kind.name_format.schema()}},
            "spec": _open(spec) if kind.keeps_unknown_fields else spec,
            "status": structural_schema(kind.status),
        },
    }
    version = {
        "name": api.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
        "subresources": {"status": {}} | compact(scale=kind.scale),
        "additionalPrinterColumns": _columns(kind),
    }
    names = {
        "kind": api.kind,
        "listKind": f"{api.kind}List",
        "plural": api.plural,
        "singular": api.kind.lower(),
    }
    return {
        "apiVersion": CRD.api_version,
        "kind": CRD.kind,
        "metadata": {"name": f"{api.plural}.{api.group}"},
        "spec": {
            "group": api.group,
            "scope": "Namespaced" if api.namespaced else "Cluster",
            "names": names | {"categories": ["upkeep"]},
            "versions": [version],
        },
    }


def structural_schema(model: type[Model]) -> Json:
    """The model's JSON Schema in the subset of OpenAPI that the API server takes."""
    schema = model.model_json_schema()
    return _structural(schema, schema.get("$defs", {}))


def _structural(node: Json, definitions: Json) -> Json:
    node = dict(node)
    if {"type": "null"} in node.get("anyOf", []):
        (present,) = (option for option in node.pop("anyOf") if option != {"type": "null"})
        node = present | node
    if reference := node.pop("$ref", None):
        node = definitions[reference.rpartition("/")[2]] | node
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.get("default") in (None, [], {}):
        node.pop("default", None)
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    if "description" in node:
        node["description"] = " ".join(node["description"].split())

    if "properties" in node:
        node["properties"] = {name: _structural(field, definitions) for name, field in node["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _structural(node[key], definitions)
    return {key: value for key, value in node.items() if key not in _UNSUPPORTED}


def _open(node: Json) -> Json:
    """The schema, keeping unknown fields at every level."""
    if "items" in node:
        return node | {"items": _open(node["items"])}
    if "properties" not in node:
        return node
    properties = {name: _open(field) for name, field in node["properties"].items()}
    return node | {"properties": properties, "x-kubernetes-preserve-unknown-fields": True}


def _columns(kind: Kind[Any]) -> list[Json]:
    paths = {"Ready": f"{_READY}.status", "Reason": f"{_READY}.reason", **kind.columns}
    return [
        *({"name": heading, "type": "string", "jsonPath": path} for heading, path in paths.items()),
        {"name": "Message", "type": "string", "jsonPath": f"{_READY}.message", "priority": 1},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    ]
