"""The `upkeep` command. Each command imports what it needs, so that `--help` stays quick."""

import typer

from upkeep.cli import daemon, demo, installation, manifests, mirror, preview, programs, sandbox
from upkeep.cli.errors import CommandError
from upkeep.sandbox.errors import SandboxError, SetupError

app = typer.Typer(
    help="Keeps apps alive on Kubernetes with one Pulumi program.",
    no_args_is_help=True,
    # Importing Rich would triple the time of `--help`.
    rich_markup_mode=None,
    # A traceback's locals could hold a password.
    pretty_exceptions_enable=False,
)
for command in (demo.demo, daemon.run, manifests.validate, manifests.render, manifests.crds):
    app.command()(command)
app.command()(installation.manifests)
app.command()(preview.preview)
app.command()(programs.setup)
app.command()(programs.env)
app.add_typer(mirror.app, name="mirror")
app.add_typer(sandbox.app, name="sandbox")


def main() -> None:
    try:
        app()
    except CommandError as error:
        programs.say(f"error: {error}")
        raise SystemExit(error.exit_code) from None
    except (SandboxError, SetupError) as error:
        programs.say(f"error: {error}")
        raise SystemExit(1) from None
