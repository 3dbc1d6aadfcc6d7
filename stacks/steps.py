"""Reads the steps of `pulumi preview --json` as changes, and finds those that cost a volume."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from upkeep.components.api import CLAIM, Json
from upkeep.components.child import RENDERING
from upkeep.components.documents import dig
from upkeep.components.inputs import MASK
from upkeep.components.outline import unveiled
from upkeep.stacks.changes import Action, AppChanges, Change, FieldChange, by_app, changed_fields, shown

_ACTIONS = {
    "create": Action.CREATE,
    "import": Action.CREATE,
    "same": Action.CHANGE,
    "update": Action.CHANGE,
    "replace": Action.REPLACE,
    "import-replacement": Action.REPLACE,
    "delete": Action.DELETE,
    "delete-replaced": Action.DELETE,
}
_COMPONENT = r"urn:pulumi:.+?::.+?::(?:.+\$)?upkeep:index:(\w+)::(.+)"
_PROVIDER = "pulumi:providers:"
_HOLDS_DATA = {f"kubernetes:core/v1:{kind}" for kind in (CLAIM.kind, "PersistentVolume", "Namespace")}
_STATEFUL_SET = "kubernetes:apps/v1:StatefulSet"


@dataclass(frozen=True)
class Loss:
    name: str
    """NAMESPACE/NAME for a claim. What takes claims along has its kind in front."""
    action: Action
    app: str


def read_steps(steps: Sequence[Json]) -> tuple[list[AppChanges], list[Loss]]:
    changes, losses = [], []
    for step in _effective(steps):
        old, new = step.get("oldState") or {}, step.get("newState") or {}
        action = _ACTIONS[step["op"]]
        if action is Action.DELETE and old.get("retainOnDelete"):
            action = Action.RETAIN
        fields = tuple(_fields(step, old, new)) if action in (Action.CHANGE, Action.REPLACE) else ()
        if step["op"] == "same" and not fields:
            continue
        app = _app(new or old)
        kind, namespace, name = _identity(old or new)
        changes.append((app, Change(action, kind, namespace, name, fields)))
        if _loses_data(action, old, new):
            title = "/".join(filter(None, ("" if kind == CLAIM.kind else kind, namespace, name)))
            losses.append(Loss(title, action, app))
    return by_app(changes), sorted(losses, key=lambda loss: loss.name)


def _effective(steps: Sequence[Json]) -> Iterator[Json]:
    replaced = {dig(step, "oldState", "urn") for step in steps if _ACTIONS.get(step["op"]) is Action.REPLACE}
    for step in steps:
        state = step.get("newState") or step.get("oldState") or {}
        # On its own, this half of a replacement is what an interrupted run left undone.
        half = step["op"] == "delete-replaced" and step["urn"] in replaced
        default_provider = re.search(f"::{_PROVIDER}[^:]+::default", step["urn"])
        if step["op"] in _ACTIONS and state.get("custom") and not (half or default_provider):
            yield step


def _app(state: Json) -> str:
    parent = re.match(_COMPONENT, state.get("parent", ""))
    return "/".join(parent.groups()) if parent else ""


def _identity(state: Json) -> tuple[str, str, str]:
    logical_name = state["urn"].split("::", 3)[3]
    if not state["type"].startswith("kubernetes:"):
        return state["type"], "", logical_name
    kind = state["type"].rpartition(":")[2]
    if state.get("id"):
        namespace, _, name = state["id"].rpartition("/")
        return kind, namespace, name
    metadata = dig(state, "inputs", "metadata")
    namespace, name = dig(metadata, "namespace", default=""), dig(metadata, "name", default=logical_name)
    return kind, shown(namespace), shown(name)


def _fields(step: Json, old: Json, new: Json) -> Iterator[FieldChange]:
    # Pulumi takes a new option for no change, but this one decides what becomes of a volume.
    retention = [bool(state.get("retainOnDelete")) for state in (old, new)]
    if retention[0] != retention[1]:
        yield FieldChange("retainOnDelete", *retention)
    if step["op"] == "same":
        return
    veiled = old.get("inputs", {})
    before, after = unveiled(veiled), unveiled(new.get("inputs", {}))
    for field in changed_fields(before, after):
        # A provider's kubeconfig is seldom marked as the secret that it is.
        yield replace(field, old=MASK, new=MASK) if old["type"].startswith(_PROVIDER) else field
    # Two masks look alike, so only the provider can tell what has changed behind them.
    for path, difference in sorted((step.get("detailedDiff") or {}).items()):
        is_hidden = _follow(veiled, path)[1] == MASK and _follow(before, path) == _follow(after, path)
        if is_hidden and RENDERING not in path:
            named, kind = _follow(before, path)[0], difference["kind"]
            yield FieldChange(named, None if "add" in kind else MASK, None if "delete" in kind else MASK)


def _follow(value: Any, path: str) -> tuple[str, Any]:
    """One of Pulumi's paths with names for its indices, and the value there or the mask that covers it."""
    named = ""
    for step, quoted, index, bare in re.findall(r'(\["(.*?)"\]|\[(\d+)\]|\.?([^.\[]+))', path):
        if isinstance(value, list) and index:
            value = next(iter(value[int(index) :]), None)
            step = f"[{dig(value, 'name', default=index)}]"
        elif value != MASK:
            value = dig(value, quoted or bare)
        named += step
    return named, value


def _loses_data(action: Action, old: Json, new: Json) -> bool:
    removed = action in (Action.DELETE, Action.REPLACE) and not old.get("retainOnDelete")
    if old.get("type") != _STATEFUL_SET:
        return removed and old["type"] in _HOLDS_DATA
    before, after = (dig(state, "inputs", "spec") for state in (old, new))
    if removed:
        return bool(dig(before, "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete")
    if dig(after, "persistentVolumeClaimRetentionPolicy", "whenScaled") != "Delete":
        return False
    had, keeps = dig(before, "replicas", default=1), dig(after, "replicas", default=1)
    # A number that is secret or unknown may be a smaller one.
    return keeps < had if isinstance(had, int) and isinstance(keeps, int) else True
