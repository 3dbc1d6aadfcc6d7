"""`upkeep status`."""

import time
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from upkeep.cli import completion, targets
from upkeep.cli.errors import CommandError, UsageError
from upkeep.cli.flags import Context, Namespace, StateNamespace
from upkeep.cli.output.messages import say
from upkeep.cli.targets import Cluster
from upkeep.kube.types import STATE_NAMESPACE

if TYPE_CHECKING:
    from upkeep.cli.output.status import View
    from upkeep.components.kinds.kind import Kind
    from upkeep.reconciler.decisions.custom_resource import CustomResource

_POLL_SECONDS = 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


Output = Annotated[Format, typer.Option("--output", "-o", envvar="UPKEEP_OUTPUT", help="The output format.")]


def status(
    target: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KIND[/NAME]]", help="One kind, or one object in detail.", autocompletion=completion.targets
        ),
    ] = None,
    namespace: Namespace = None,
    everywhere: Annotated[
        bool, typer.Option("--all-namespaces", "-A", envvar="UPKEEP_ALL_NAMESPACES", help="List every namespace.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", "-w", envvar="UPKEEP_WATCH", help="Keep printing changes.")] = False,
    output: Output = Format.TEXT,
    context: Context = None,
    state_namespace: StateNamespace = STATE_NAMESPACE,
) -> None:
    """Show whether each object is ready, where it is, and why not."""
    from upkeep.cli.output.status import JsonView, TextView
    from upkeep.components.registry import KINDS

    kind, name = targets.parse_target(target) if target else (None, "")
    if kind and name and everywhere and kind.api.namespaced:
        raise UsageError("a name is looked up in one namespace: give -n in place of -A")
    view = JsonView(streaming=watch) if output is Format.JSON else TextView(namespaces=everywhere, watching=watch)
    with targets.connected(context, namespace) as cluster:
        if target and name:
            _show_one(cluster, targets.find(cluster, target), state_namespace, view, watch=watch)
        else:
            kinds = [kind] if kind else list(KINDS.values())
            _show_all(cluster, kinds, "" if everywhere else cluster.namespace, state_namespace, view, watch=watch)


def _show_all(
    cluster: Cluster, kinds: list["Kind[Any]"], namespace: str, state_namespace: str, view: "View", *, watch: bool
) -> None:
    from upkeep.reconciler.remote.listing import changes, listing, summarise

    found = listing(cluster.client, kinds, namespace)
    if not found.readable:
        missing = CommandError(targets.not_installed(", ".join(found.missing)))
        raise next(iter(found.forbidden.values()), missing)
    view.summaries([summarise(resource) for resource in found.resources])
    if found.forbidden:
        say(f"warning: you may not list {', '.join(found.forbidden)} here, so they are left out")
    if found.resources:
        targets.warn_if_none_leads(cluster, state_namespace, "this may be out of date")
    else:
        say(f"No objects in namespace {namespace}; -A looks in all" if namespace else "No objects")
    if watch:
        for summary in changes(cluster.client, found.readable, namespace, found.resources):
            view.summaries([summary])


def _show_one(cluster: Cluster, resource: "CustomResource", state_namespace: str, view: "View", *, watch: bool) -> None:
    from dataclasses import replace

    from upkeep.kube.errors import ApiError
    from upkeep.reconciler.remote.describe import details
    from upkeep.reconciler.remote.listing import deleted, summarise

    view.details(shown := details(cluster.client, resource, state_namespace))
    targets.warn_if_none_leads(cluster, state_namespace, "this may be out of date")
    trouble = ""
    # It polls, since the tree would need a dozen watches.
    while watch:
        time.sleep(_POLL_SECONDS)
        try:
            if (document := cluster.client.get(resource.ref)) is None:
                view.summaries([deleted(summarise(resource))])
                return
            latest, trouble = details(cluster.client, replace(resource, document=document), state_namespace), ""
        except ApiError as error:
            if trouble != str(error):
                say(f"warning: {(trouble := str(error))}")
        else:
            if latest != shown:
                view.details(shown := latest)
