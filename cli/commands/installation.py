"""`upkeep manifests`."""

from typing import Annotated

import typer

from upkeep.cli.commands.daemon import Kinds, Namespaces, Selector
from upkeep.cli.commands.manifests import Config, Format, Output, print_documents
from upkeep.cli.output.messages import say

_WARNING = """\
# Do not give this to `kubectl delete`: the CRDs would take every app along, and the namespace all state. To uninstall:
# kubectl delete {types} --all-namespaces --selector {selector}"""


def manifests(
    image: Annotated[
        str | None, typer.Option(envvar="UPKEEP_IMAGE", help="The image, built from deploy/Dockerfile.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(envvar="UPKEEP_NAME", help="The installation's name. Each shard needs its own.")
    ] = None,
    state_namespace: Annotated[
        str | None, typer.Option(envvar="UPKEEP_STATE_NAMESPACE", help="Where the daemon runs and keeps its state.")
    ] = None,
    kinds: Kinds = None,
    namespaces: Namespaces = None,
    selector: Selector = "",
    replicas: Annotated[
        int | None, typer.Option(envvar="UPKEEP_REPLICAS", help="One leads, and the others stand by.")
    ] = None,
    workers: Annotated[int | None, typer.Option(envvar="UPKEEP_WORKERS", help="Pulumi runs at once.")] = None,
    requests: Annotated[
        list[str] | None,
        typer.Option("--request", envvar="UPKEEP_REQUEST", metavar="NAME=AMOUNT", help="Such as cpu=1. Repeatable."),
    ] = None,
    limits: Annotated[
        list[str] | None,
        typer.Option("--limit", envvar="UPKEEP_LIMIT", metavar="NAME=AMOUNT", help="Such as memory=2Gi. Repeatable."),
    ] = None,
    config: Config = None,
    backend: Annotated[
        str | None, typer.Option(envvar="UPKEEP_BACKEND", metavar="URL", help="Keep the stacks in this Pulumi backend.")
    ] = None,
    environment_secret: Annotated[
        str | None,
        typer.Option(envvar="UPKEEP_ENVIRONMENT_SECRET", metavar="NAME", help="A Secret of variables for the daemon."),
    ] = None,
    platform_user: Annotated[
        bool,
        typer.Option(
            "--platform-user", envvar="UPKEEP_PLATFORM_USER", help="Let the platform pick pods' users, as on OpenShift."
        ),
    ] = False,
    output: Output = Format.YAML,
) -> None:
    """Print the whole installation: upkeep manifests --image IMAGE | kubectl apply -f -"""
    from upkeep.components.operator.children import INSTALLATION, children
    from upkeep.components.operator.spec import parse_spec
    from upkeep.components.schema.model import InvalidSpecError
    from upkeep.loader.environment import ManifestError, load_settings

    try:
        settings: dict[str, object] = {}
        for of_kind in load_settings(config).values():
            settings |= of_kind.model_dump(by_alias=True, exclude_unset=True)
        if platform_user:
            settings["platform_user"] = True
        spec = parse_spec(
            {
                "name": name,
                "namespace": state_namespace,
                "image": image,
                "replicas": replicas,
                "kinds": kinds,
                "namespaces": namespaces,
                "selector": selector,
                "workers": workers,
                "resources": {"requests": _amounts(requests), "limits": _amounts(limits)},
                "settings": settings,
                "backend": backend,
                "environmentSecret": environment_secret,
            }
        )
    except (InvalidSpecError, ManifestError) as error:
        say(str(error))
        raise typer.Exit(2) from None
    made = children(spec)
    if output is Format.YAML:
        types = dict.fromkeys(child.api.kind.lower() for child in reversed(made) if not child.retained)
        typer.echo(_WARNING.format(types=",".join(types), selector=f"{INSTALLATION}={spec.identity}"))
    print_documents([child.manifest for child in made], output)


def _amounts(pairs: list[str] | None) -> dict[str, str]:
    return {name: amount for name, _, amount in (pair.partition("=") for pair in pairs or ())}
