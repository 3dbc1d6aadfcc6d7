"""`upkeep sync`, `pause`, `resume`, `stop` and `start`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from upkeep.cli import completion, targets
from upkeep.cli.errors import CommandError
from upkeep.cli.flags import Context, Namespace, StateNamespace, Target, parse_timeout
from upkeep.cli.output.messages import printable, say
from upkeep.kube.types import STATE_NAMESPACE, Json

if TYPE_CHECKING:
    from upkeep.kube.client import Client
    from upkeep.reconciler.decisions.custom_resource import CustomResource
    from upkeep.reconciler.remote.requests import Request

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

        seconds = parse_timeout(timeout)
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


def _switch_command(name: str, summary: str, *, on: bool) -> Callable[..., None]:
    def command(
        target: Annotated[
            list[str],
            typer.Argument(metavar="[KIND/]NAME", help="A workspace or a game.", autocompletion=completion.stoppable),
        ],
        namespace: Namespace = None,
        wait: Wait = False,
        timeout: Timeout = "5m",
        context: Context = None,
        state_namespace: StateNamespace = STATE_NAMESPACE,
    ) -> None:
        from upkeep.cli.stoppable import find
        from upkeep.reconciler.remote import requests

        seconds = parse_timeout(timeout)
        with targets.connected(context, namespace) as cluster:
            resource = find(cluster, target)
            try:
                request = requests.switch(cluster.client, resource, on=on)
                _acknowledge_switch(name, resource, requests.switch_patch(resource, on=on))
                targets.warn_if_none_leads(cluster, state_namespace, "the request waits for one")
                if wait:
                    _await(cluster.client, request, seconds)
            except requests.RequestError as error:
                raise CommandError(f"{resource.ref}: {error}") from None

    command.__name__, command.__doc__ = name, summary
    return command


stop = _switch_command("stop", "Stop a workspace or a game. Its volume and its node ports are kept.", on=False)
start = _switch_command("start", "Start a workspace or a game that is stopped.", on=True)


def _acknowledge_switch(name: str, before: "CustomResource", patch: Json) -> None:
    typer.echo(f"{before.ref} {name} requested" if patch else f"{before.ref} was set to {name} already")
    path, value = ["spec"], patch.get("spec")
    while isinstance(value, dict):
        key, value = next(iter(value.items()))
        path.append(key)
    if value is not None:
        say(f"warning: this set {'.'.join(path)} to {str(value).lower()}. Do so in its manifest too")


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
