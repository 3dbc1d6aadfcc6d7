"""`upkeep setup` and `upkeep env`."""

import shlex
import sysconfig

import typer

from upkeep.cli.output.messages import say


def setup() -> None:
    """Obtain Pulumi, its Kubernetes provider and the sandbox's programs. Other commands do on first need."""
    from upkeep.sandbox import programs

    typer.echo(f"Pulumi CLI           {programs.pulumi_cli(say)}")
    typer.echo(f"Kubernetes and Helm  {programs.kubernetes_bin(say)}")
    typer.echo(f"Kubernetes provider  {programs.kubernetes_provider(say)}")


def env() -> None:
    """Print shell exports that make plain pulumi, kubectl and helm work: eval "$(upkeep env)"."""
    from upkeep.sandbox import programs

    # Our scripts come first: Pulumi runs the first Python on PATH, and that one must have upkeep.
    folders = [sysconfig.get_path("scripts"), programs.kubernetes_bin(say), programs.pulumi_cli(say).parent]
    programs.install_provider_plugin(say)
    typer.echo(f'export PATH={shlex.quote(":".join(map(str, folders)))}:"$PATH"')
