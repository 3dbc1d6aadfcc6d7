"""The commands that need no cluster: `validate`, `render` and `crds`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from upkeep.cli.output.messages import printable, say

if TYPE_CHECKING:
    from upkeep.loader.environment import Environment


class Format(StrEnum):
    YAML = "yaml"
    JSON = "json"


Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Files or folders of manifests, or - for standard input."),
]
Config = Annotated[Path | None, typer.Option(envvar="UPKEEP_CONFIG", metavar="FILE", help="Settings for all apps.")]
Output = Annotated[Format, typer.Option("--output", "-o", envvar="UPKEEP_OUTPUT", help="The output format.")]


def validate(paths: Paths, config: Config = None) -> None:
    """Check manifests, and give the file, line and cause of each mistake."""
    count = len(_load(paths, config).apps)
    typer.echo(f"{count} app is valid" if count == 1 else f"{count} apps are valid")


def render(paths: Paths, output: Output = Format.YAML, config: Config = None) -> None:
    """Print the children that the manifests render to."""
    from upkeep.components.operator.children import children
    from upkeep.components.schema.inputs import MASK

    environment = _load(paths, config)
    if environment.config_keys:
        say(f"note: {MASK} stands for what the stack's config holds: {', '.join(sorted(environment.config_keys))}")
    groups = [*map(children, environment.operators), *(entry.children for entry in environment.apps)]
    print_documents([child.manifest for group in groups for child in group], output)


def crds(output: Output = Format.YAML) -> None:
    """Print the CustomResourceDefinitions: upkeep crds | kubectl apply -f -"""
    from upkeep.components.kinds.crd import definitions
    from upkeep.components.registry import KINDS

    print_documents(definitions(KINDS.values()), output)


def _load(paths: list[Path], config: Path | None) -> "Environment":
    from upkeep.loader.environment import ManifestError, load, load_settings

    try:
        environment = load(paths, load_settings(config))
        if not (environment.apps or environment.namespaces or environment.operators):
            raise ManifestError(f"{', '.join(map(str, paths))}: holds no manifest")
    except ManifestError as error:
        say(str(error))
        raise typer.Exit(2) from None
    for warning in dict.fromkeys(environment.warnings):
        say(f"warning: {printable(warning)}")
    return environment


def print_documents(documents: list[dict[str, Any]], output: Format) -> None:
    from upkeep.loader.printing import to_yaml

    typer.echo(json.dumps(documents, indent=2) if output is Format.JSON else to_yaml(documents).rstrip("\n"))
