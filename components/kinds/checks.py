"""Turns a mistake in a kind's own code into an error that names the kind and the cause."""

import json
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from upkeep.components.core.app import App, Desired
from upkeep.components.core.child import Child
from upkeep.components.schema.inputs import is_pending
from upkeep.components.schema.model import InvalidSpecError, Problem
from upkeep.kube.errors import ApiError
from upkeep.kube.types import Api


class KindError(InvalidSpecError):
    """A mistake in a kind. Like an invalid spec, it stops the object at hand and changes no child."""

    reason = "KindError"

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(Problem((), f"the kind {kind} has a mistake: {cause}"))


@contextmanager
def blaming(kind: str, function: str) -> Iterator[None]:
    """Raises `KindError` in place of whatever a kind's function raises by accident."""
    try:
        yield
    except (InvalidSpecError, ApiError):
        raise
    except (Exception, SystemExit) as error:
        raise KindError(kind, f"`{function}` raised {described(error)}") from error


def described(error: BaseException) -> str:
    """Returns the error in one line, with the last place outside upkeep and its libraries that it came through."""
    ours = Path(__file__).parents[1]
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not Path(frame.filename).is_relative_to(ours)
    ]
    frames = [
        frame for frame in frames if not frame.filename.startswith("<") and "/lib/python" not in frame.filename
    ] or frames
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {' '.join(str(error).split())}"


def checked_render(kind: Api, render: Callable[[App[Any]], Desired], owns: Sequence[Api], app: App[Any]) -> Desired:
    """Calls `render` twice, and checks that it gave the same valid children."""
    desired, again = render(app), render(app)
    if not (isinstance(desired, Desired) and all(isinstance(child, Child) for child in desired.children)):
        raise KindError(kind.kind, "`render` must return Desired([...]), with children from the builders in `k8s`")
    for cause in _mistakes(desired.children, again.children, owns, app):
        raise KindError(kind.kind, cause)
    return replace(desired, children=[_as_json(child) for child in desired.children])


def _mistakes(children: Sequence[Child], again: Sequence[Child], owns: Sequence[Api], app: App[Any]) -> Iterator[str]:
    seen = set()
    for child in children:
        if child.api not in owns:
            yield f"`render` returned {child.ref}, but `owns` does not list {child.api.kind}"
        if child.ref in seen:
            yield f"`render` returned {child.ref} twice"
        seen.add(child.ref)
        if app.namespace and child.ref.namespace != app.namespace:
            yield f"{child.ref} is outside the app's namespace, where Kubernetes allows it no owner"
        if child.api.namespaced and not child.ref.namespace:
            yield f"{child.ref} has no namespace"
    first, second = ([child for child in made if not is_pending(child.manifest)] for made in (children, again))
    for child in (child for child in (*first, *second) if child not in first or child not in second):
        yield f"`render` is not repeatable: two calls gave different {child.ref}. Read the time from `app.now`"


def _as_json(child: Child) -> Child:
    """Drops the kind's own types, such as enums, since the daemon's workers do not import its module."""
    return child if is_pending(child.manifest) else replace(child, manifest=json.loads(json.dumps(child.manifest)))
