"""Reads outputs and the stack's earlier state while the program runs."""

from datetime import UTC, datetime
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from pulumi.runtime.sync_await import _sync_await  # Private, but every provider's SDK imports it.

from upkeep.components.schema.inputs import is_pending
from upkeep.kube.types import Json

_clock: WeakKeyDictionary[pulumi.Resource, datetime] = WeakKeyDictionary()


def started_at() -> datetime:
    """Returns the same time throughout one run of a program."""
    root, now = pulumi.runtime.get_root_resource(), datetime.now(UTC)
    return _clock.setdefault(root, now) if root else now


def resolved(value: Any) -> Any:
    """Waits for an output's value, secret or not. Returns None if it is unknown, as it may be in a preview."""
    return _sync_await(pulumi.Output.from_input(value).future()) if is_pending(value) else value


def is_known(output: pulumi.Output[Any]) -> bool:
    """Waits for an output, and tells whether it has a value."""
    return bool(_sync_await(output.is_known()))


def dependencies(value: Any) -> list[pulumi.Resource]:
    """Returns the resources that the outputs in a value come from."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return list({resource for item in value for resource in dependencies(item)})
    return list(_sync_await(value.resources())) if isinstance(value, pulumi.Output) else []


def last_outputs(component: pulumi.Resource | None) -> Json:
    """Returns the outputs that earlier runs gave a component. The engine keeps them until it registers new ones."""
    assert component
    found = pulumi.runtime.invoke("pulumi:pulumi:getResource", {"urn": resolved(component.urn)}).value
    return dict(found.get("state") or {})
