"""The flags and arguments that choose a cluster, a namespace and an object, and that limit a wait."""

from contextlib import suppress
from typing import Annotated

import durationpy
import typer

from upkeep.cli import completion

Context = Annotated[
    str | None,
    typer.Option(
        "--context",
        envvar="UPKEEP_CONTEXT",
        help="The kubeconfig context.",
        show_default="the current one",
        autocompletion=completion.contexts,
    ),
]
Namespace = Annotated[
    str | None,
    typer.Option(
        "--namespace",
        "-n",
        envvar="UPKEEP_NAMESPACE",
        help="The object's namespace.",
        show_default="the context's",
        autocompletion=completion.namespaces,
    ),
]
StateNamespace = Annotated[
    str,
    typer.Option("--state-namespace", envvar="UPKEEP_STATE_NAMESPACE", help="Where the daemon keeps its state."),
]
Target = Annotated[
    list[str], typer.Argument(metavar="KIND/NAME", help="Such as appservice/web.", autocompletion=completion.targets)
]
"""A list, since kubectl also takes KIND NAME."""


def parse_timeout(text: str) -> float:
    """Parses a duration as kubectl writes it. A bare number is seconds."""
    with suppress(ValueError, OverflowError):
        if (
            seconds := durationpy.from_str(f"{text}s" if text.replace(".", "").isdigit() else text).total_seconds()
        ) >= 0:
            return float(seconds)
    raise typer.BadParameter(f"{text!r} is no duration, such as 90s, 5m or 1h30m", param_hint="--timeout")
