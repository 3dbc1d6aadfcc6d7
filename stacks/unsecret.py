"""Opens the config secrets in an entry, for code that compares it with the cluster.

Nothing opened here may become an input or an output. In messages, the engine masks each config secret.
"""

from dataclasses import replace
from typing import Any

import pulumi
from pydantic import BaseModel

from upkeep.components.core.child import Child
from upkeep.components.program.state import resolved
from upkeep.loader.contents import Entry

UNSET = "(unset)"
"""Stands for all that derives from a key that a preview's config lacks. No object has this name."""


def in_clear(entry: Entry) -> Entry:
    children = [opened_child(child) for child in entry.children]
    # A status that was saved with the manifest is not this stack's.
    return replace(entry, app=replace(entry.app, spec=_plain(entry.app.spec), document={}), children=children)


def opened_child(child: Child) -> Child:
    return replace(child, manifest=_plain(child.manifest))


def _plain(value: Any) -> Any:
    if isinstance(value, pulumi.Output):
        known = resolved(value)
        return UNSET if known is None else known
    if isinstance(value, BaseModel):
        return value.model_copy(update=_plain(dict(value)))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
