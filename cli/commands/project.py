"""`upkeep init` and `upkeep schema`."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from upkeep.cli.errors import CommandError, UsageError
from upkeep.cli.output.messages import say

_NEXT = """
Next:
  cd {folder}
  eval "$(upkeep env)"          # pulumi and kubectl on PATH
  eval "$(upkeep sandbox up)"   # or use a cluster of your own
  pulumi stack init dev
  pulumi up"""


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Where to write. It may exist.")],
) -> None:
    """Write a Pulumi project with example apps, dev and prod, and a CI workflow."""
    from upkeep.cli.scaffold import starter_files

    files = {folder / name: text for name, text in starter_files(folder.resolve().name).items()}
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise UsageError(f"nothing was written, since these exist: {', '.join(taken)}. Name another folder")
    try:
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
            typer.echo(path)
    except OSError as error:
        raise CommandError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    say(_NEXT.format(folder=shlex.quote(str(folder))))


def schema() -> None:
    """Print the manifests' JSON Schema, for editors: upkeep schema > upkeep.schema.json"""
    from upkeep.loader.editor_schema import editor_schema

    typer.echo(json.dumps(editor_schema(), indent=2))
