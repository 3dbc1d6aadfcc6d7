"""The flag `--kind-module`, for each command that deals with kinds."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from upkeep.cli.output.messages import printable, say

_Modules = Annotated[
    list[str] | None,
    typer.Option(
        "--kind-module",
        metavar="MODULE",
        help="A Python module or file with more kinds, beside those in UPKEEP_KIND_MODULES. Repeatable.",
    ),
]
# Their output replaces what a cluster or an editor has, so it must not lack a kind.
_NEED_ALL = {"crds", "manifests", "schema"}


def with_kind_modules(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flag to a command, and registers other people's kinds before it runs."""

    @wraps(command)
    def run(kind_modules: list[str] | None, **arguments: Any) -> None:
        from upkeep.components.registry import discover

        problems, is_fatal = discover(kind_modules or ()), command.__name__ in _NEED_ALL
        for problem in problems:
            say(f"{'error' if is_fatal else 'warning'}: {printable(problem)}")
        if problems and is_fatal:
            raise typer.Exit(2)
        command(**arguments)

    # Typer reads a command's flags from these two.
    flag = inspect.Parameter("kind_modules", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Modules)
    signature = inspect.Signature([*inspect.signature(command).parameters.values(), flag])
    vars(run)["__signature__"], run.__annotations__ = signature, command.__annotations__ | {flag.name: _Modules}
    return run
