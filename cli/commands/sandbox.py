"""`upkeep sandbox`: the local cluster."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upkeep.cli.output.messages import say

if TYPE_CHECKING:
    from upkeep.sandbox.cluster import Sandbox

SIMULATED = "The control plane is real. The nodes are simulated: pods turn Ready, but no container runs."

app = typer.Typer(help="Run a local Kubernetes cluster, with no root and no Docker.", no_args_is_help=True)

Folder = Annotated[
    Path | None,
    typer.Option(
        "--dir",
        envvar="UPKEEP_SANDBOX_DIR",
        file_okay=False,
        help="The folder for the sandbox's data, credentials and logs.",
        show_default="sandbox in upkeep's cache folder",
    ),
]


@app.command()
def up(folder: Folder = None) -> None:
    """Start the sandbox unless it is running, and print its KUBECONFIG: eval "$(upkeep sandbox up)"."""
    sandbox = _sandbox(folder)
    sandbox.up(say, detach=True)
    say(SIMULATED)
    typer.echo(f"export KUBECONFIG={shlex.quote(str(sandbox.kubeconfig))}")


@app.command()
def down(folder: Folder = None) -> None:
    """Stop the sandbox and delete everything in it."""
    sandbox = _sandbox(folder)
    existed = sandbox.kubeconfig.exists()
    sandbox.down()
    say(f"Removed the sandbox in {sandbox.folder}" if existed else f"There is no sandbox in {sandbox.folder}")


@app.command()
def status(folder: Folder = None) -> None:
    """Show the sandbox and its processes. Exits with 1 unless it is running."""
    sandbox = _sandbox(folder)
    running = sandbox.running
    if running:
        typer.echo(f"Running at {sandbox.server}, with the kubeconfig {sandbox.kubeconfig}\n{SIMULATED}")
    else:
        typer.echo(f"No sandbox is running in {sandbox.folder}. `upkeep sandbox up` starts an empty one.")
    for name, alive in sandbox.processes().items():
        typer.echo(f"  {name:<24} {'running' if alive else 'exited':<8} {sandbox.log(name)}")
    if not running:
        raise typer.Exit(1)


def _sandbox(folder: Path | None) -> "Sandbox":
    from upkeep.sandbox.cache import expanded
    from upkeep.sandbox.cluster import Sandbox, default_folder

    return Sandbox(expanded(folder) if folder else default_folder())
