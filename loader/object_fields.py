"""Checks the fields of Kubernetes' own kinds, against the models of the `kubernetes` package."""

import binascii
import re
from base64 import b64decode
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from pydantic import TypeAdapter, ValidationError

from upkeep.components.schema.container import excess_requests
from upkeep.components.schema.fields import Format, Quantity
from upkeep.components.schema.inputs import MASK
from upkeep.components.schema.model import FieldPath, Problem, suggestion
from upkeep.components.workloads.schedules import checked_schedule
from upkeep.kube.documents import dig, entries
from upkeep.kube.types import CLAIM, CONFIG_MAP, SECRET, Api, Json

_MAX_DATA = 2**20
_DATA_KEY = Format(r"(?!\.\.|\.$)[-._a-zA-Z0-9]+", "a key of letters, digits, '-', '_' and '.'", 253)
# The models call a quantity text, but it may be written as a number.
_QUANTITY_MAPS = {
    *("capacity", "default", "defaultRequest", "hard", "limits", "max", "maxLimitRequestRatio", "min"),
    *("overhead", "podFixed", "requests"),
}
_QUANTITY_FIELDS = {("emptyDir", "sizeLimit"), ("resourceFieldRef", "divisor"), ("target", "averageValue")}
_DEFAULTED = {"apiGroup"}
"""Required by the models, but not by the API server."""
_REFERENCE = re.compile(r"V1(ConfigMap|Secret)(EnvSource|KeySelector|Projection|VolumeSource)")
"""The name in one of these is required by the API server, but not by the models."""
_TEXT = ((str,), "must be text; put the value in quotes")
_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("str", "bytes", "datetime"), _TEXT),
    "int": ((int,), "must be a whole number, without quotes"),
    "float": ((int, float), "must be a number, without quotes"),
    "bool": ((bool,), "must be true or false, without quotes"),
}


def field_problems(api: Api, manifest: Json) -> list[Problem]:
    """Returns each unknown, missing or mistyped field. None repeats a value."""
    body: Json = manifest | {"metadata": {}}
    problems = list(_problems(body, f"{api.version.capitalize()}{api.kind}", ()))
    if problems:
        return problems
    if api == CLAIM and not dig(manifest, "spec", "resources", "requests", "storage"):
        return [Problem(("spec", "resources", "requests", "storage"), "is required")]
    return list(_data_problems(api, manifest)) if api in (CONFIG_MAP, SECRET) else []


def _problems(value: Any, type_: str, path: FieldPath) -> Iterator[Problem]:
    if type_ == "object":
        return
    if type_ == "str" and _is_quantity(path):
        yield from _quantity_problems(value, path)
    elif type_ in _SCALARS:
        if type(value) not in _SCALARS[type_][0]:
            is_nested = isinstance(value, dict | list)
            yield Problem(path, "must be one value, not a mapping or a list" if is_nested else _SCALARS[type_][1])
    elif not isinstance(value, list if type_.startswith("List[") else dict):
        yield Problem(path, "must be a list" if type_.startswith("List[") else "must be a mapping")
    elif inner := re.fullmatch(r"(?:List\[|Dict\[str, )(.+)\]", type_):
        for step, item in entries(value):
            if item is None:
                yield Problem((*path, step), 'is empty; remove it, or write "" for empty text')
            else:
                yield from _problems(item, inner[1], (*path, step))
    else:
        yield from _model_problems(value, getattr(import_module("kubernetes.client.models"), type_), path)


def _model_problems(value: Any, model: Any, path: FieldPath) -> Iterator[Problem]:
    types = {field: model.openapi_types[name] for name, field in model.attribute_map.items()}
    found = []
    for key, item in value.items():
        if key not in types:
            found.append(Problem((*path, key), f"unknown field{suggestion(key, types)}"))
        elif item is not None:
            found += _problems(item, types[key], (*path, key))
    yield from found or (Problem((*path, *each.path), each.message) for each in _value_problems(value, model.__name__))
    for name, declared in model.model_fields.items():
        field = declared.serialization_alias or name
        is_reference = field in ("name", "secretName") and _REFERENCE.fullmatch(model.__name__)
        if (declared.is_required() or is_reference) and value.get(field) is None and field not in _DEFAULTED:
            yield Problem((*path, field), "is required")


def _value_problems(value: Json, type_: str) -> Iterator[Problem]:
    """Checks in a plain workload what is checked in an app."""
    if type_ == "V1ResourceRequirements":
        requests, limits = (
            {name: size for name, size in entries(value.get(part)) if size != MASK} for part in ("requests", "limits")
        )
        yield from excess_requests(requests, limits)
    if type_ == "V1CronJobSpec" and value.get("schedule") not in (None, MASK):
        try:
            checked_schedule(value["schedule"])
        except ValueError as error:
            yield Problem(("schedule",), str(error))


def _is_quantity(path: FieldPath) -> bool:
    last = path[-2:]
    return len(last) == 2 and (last[0] in _QUANTITY_MAPS or last in {*_QUANTITY_FIELDS, ("target", "value")})


def _quantity_problems(value: Any, path: FieldPath) -> Iterator[Problem]:
    try:
        if value != MASK:
            TypeAdapter(Quantity).validate_python(str(value))
    except ValidationError:
        yield Problem(path, "must be a quantity such as 2, 500m or 1Gi")


def _data_problems(api: Api, manifest: Json) -> Iterator[Problem]:
    encoded, text = ("data", "stringData") if api == SECRET else ("binaryData", "data")
    sizes = {}
    for part in (encoded, text):
        for key, value in entries(manifest.get(part)):
            if not _DATA_KEY.fits(key):
                yield Problem((part, key), f"must have {_DATA_KEY.meaning}")
            try:
                is_encoded = part == encoded and value != MASK
                content = b64decode(re.sub("[\r\n]", "", value), validate=True) if is_encoded else value.encode()
                sizes[key] = len(content)
            except (binascii.Error, ValueError):
                yield Problem((part, key), f"must be base64; put plain text under {text}")
    if sum(sizes.values()) > _MAX_DATA:
        yield Problem((text if text in manifest else encoded,), f"is larger than the 1 MiB that a {api.kind} holds")
