"""`upkeep sync`, `pause` and `resume`."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import durationpy
import typer

from upkeep.cli import targets
from upkeep.cli.errors import CommandError
from upkeep.cli.flags import Context, Namespace, StateNamespace, Target
from upkeep.cli.output.messages import printable, say
from upkeep.kube.types import STATE_NAMESPACE

if TYPE_CHECKING:
    from upkeep.kube.client import Client
    from upkeep.reconciler.decisions.custom_resource import CustomResource
    from upkeep.reconciler.remote.requests import Request


def _seconds(text: str) -> float:
    """Parses a duration as kubectl writes it. A bare number is seconds."""
    with suppress(ValueError, OverflowError):
        if (
            seconds := durationpy.from_str(f"{text}s" if text.replace(".", "").isdigit() else text).total_seconds()
        ) >= 0:
            return float(seconds)
    raise typer.BadParameter(f"{text!r} is no duration, such as 90s, 5m or 1h30m", param_hint="--timeout")


Wait = Annotated[bool, typer.Option("--wait", envvar="UPKEEP_WAIT", help="Wait for the result, and fail if it did.")]
Timeout = Annotated[
    str, typer.Option(envvar="UPKEEP_TIMEOUT", metavar="DURATION", help="How long --wait waits, such as 90s.")
]


def _command(name: str, summary: str) -> Callable[..., None]:
    def command(
        target: Target,
        namespace: Namespace = None,
        wait: Wait = False,
        timeout: Timeout = "5m",
        context: Context = None,
        state_namespace: StateNamespace = STATE_NAMESPACE,
    ) -> None:
        from upkeep.reconciler.remote import requests

        seconds = _seconds(timeout)
        targets.parse_target(target)
        with targets.connected(context, namespace) as cluster:
            resource = targets.find(cluster, target)
            try:
                ask = {"sync": requests.sync, "pause": requests.pause, "resume": requests.resume}[name]
                request = ask(cluster.client, resource)
                _acknowledge(name, resource)
                targets.warn_if_none_leads(cluster, state_namespace, "the request waits for one")
                if wait:
                    _await(cluster.client, request, seconds)
            except requests.RequestError as error:
                raise CommandError(f"{resource.ref}: {error}") from None

    command.__name__, command.__doc__ = name, summary
    return command


sync = _command("sync", "Apply an object's children again now; for a Repo, read its index too.")
pause = _command("pause", "Stop the daemon from changing an object's children. The app keeps running.")
resume = _command("resume", "End a pause, and sync the object.")


def _acknowledge(name: str, before: "CustomResource") -> None:
    news = {
        "sync": "sync requested",
        "pause": "was paused already" if before.paused else "paused",
        "resume": "resumed" if before.paused else "was not paused; sync requested",
    }
    typer.echo(f"{before.ref} {news[name]}")
    if name == "resume" and before.paused_by_spec:
        say(f"warning: this set spec.{before.kind._built_in.pause_field} to false. Do so in its manifest too")


def _await(client: "Client", request: "Request", seconds: float) -> None:
    from upkeep.components.core.status import State
    from upkeep.reconciler.remote.requests import RequestError, follow

    for health in follow(client, request, seconds):
        finding = printable(f"{health.reason}: {health.message}")
        if health.state is not State.RECONCILING:
            typer.echo(f"{request.resource.ref}{' is Ready' if health.state is State.READY else ''}: {finding}")
            return
        say(f"  {finding}")
    raise RequestError(f"gave up waiting after {seconds:g} s, at {finding}. The request is still pending")
