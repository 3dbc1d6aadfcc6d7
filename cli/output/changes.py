"""Shows changes to a person at a terminal, and to a script."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from rich.text import Text

from upkeep.cli.output.messages import printable
from upkeep.cli.output.terminal import console
from upkeep.components.schema.inputs import MASK
from upkeep.components.schema.secret_masks import UNKNOWN
from upkeep.kube.types import Json
from upkeep.preview.diff import Action, AppChanges, Change, FieldChange

NO_APP = "Other resources"

_WIDTH = 120
"""The most characters shown of one value."""
_LOOKS = {
    Action.CREATE: ("+", "green"),
    Action.CHANGE: ("~", "yellow"),
    Action.REPLACE: ("±", "magenta"),
    Action.DELETE: ("-", "red"),
    Action.RETAIN: ("=", "cyan"),
}


def print_changes(apps: Sequence[AppChanges]) -> None:
    console().print(*_lines(apps), sep="\n")


def as_json(apps: Sequence[AppChanges]) -> list[Json]:
    return [asdict(app) for app in apps]


def tally(apps: Sequence[AppChanges]) -> str:
    counts = Counter(change.action for app in apps for change in app.changes)
    return ", ".join(f"{counts[action]} to {action}" for action in Action if counts[action]) or "No changes"


def label(app: AppChanges, change: Change) -> str:
    """Returns the object's kind and name, with its namespace unless the app's title has it."""
    namespace = "" if f"/{change.namespace}/" in app.app else change.namespace
    return printable("/".join(filter(None, (change.kind, namespace, change.name))))


def values(field: FieldChange) -> tuple[str, str]:
    """Returns the old and new value, each on one short line. Long ones are cut to where they begin to differ."""
    old, new = _literal(field.old), _literal(field.new)
    shared = next((at for at, (left, right) in enumerate(zip_longest(old, new)) if left != right), 0)
    skipped = shared - _WIDTH // 4 if shared > _WIDTH // 2 and max(len(old), len(new)) > _WIDTH else 0

    def excerpt(text: str) -> str:
        return ("…" if skipped else "") + text[skipped:][:_WIDTH] + ("…" if len(text) > skipped + _WIDTH else "")

    return excerpt(old), excerpt(new)


def _literal(value: Any) -> str:
    if value is None:
        return "(none)"
    return value if value in (MASK, UNKNOWN) else printable(json.dumps(value, ensure_ascii=False))


def _lines(apps: Sequence[AppChanges]) -> Iterator[Text]:
    for app in apps:
        yield Text(printable(app.app) or NO_APP, "bold")
        for change in app.changes:
            sign, colour = _LOOKS[change.action]
            yield Text.assemble((f"  {sign} {change.action:8}", colour), label(app, change))
            for field in change.fields:
                old, new = values(field)
                yield Text.assemble(f"      {printable(field.path)}: ", (old, "red"), " → ", (new, "green"))
        yield Text()
    yield Text(f"{tally(apps)}.")
