"""One Automation API run over a private file backend, in one CLI process. Only workers import this."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

from pulumi import automation as auto
from pulumi.automation._stack import StackInitMode

from upkeep.kube.documents import compact, dig
from upkeep.kube.types import Json
from upkeep.reconciler.engine.key_service import KEYS_URL, KeyService
from upkeep.reconciler.engine.messages import Outcome, Run, Toolchain
from upkeep.reconciler.engine.output import cause_in, log_in
from upkeep.reconciler.engine.sdk_patches import trim_sdk
from upkeep.reconciler.engine.warm_provider import WarmProvider
from upkeep.reconciler.engine.workspace import PROJECT, PROVIDER_CONFIG, cli_environment, inline, install_programs
from upkeep.reconciler.state.checkpoint import resources

# Every private name of the SDK is looked up on import, so that a worker can turn to the plain engine.
_SELECT = StackInitMode.SELECT


class Engine:
    def __init__(self, toolchain: Toolchain, folder: Path) -> None:
        self._home, self._work = folder / "home", folder / "run"
        install_programs(toolchain, self._home)
        trim_sdk()
        self._command = auto.PulumiCommand()
        self._provider = WarmProvider(toolchain.provider, cli_environment(toolchain))
        self._environment = {
            **cli_environment(toolchain),
            **self._provider.environment,
            **KeyService(toolchain.passphrase).environment,
            # The CLI lives for a moment. It collects garbage only near the limit.
            "GOGC": "off",
            "GOMEMLIMIT": "200MiB",
            "PULUMI_BACKEND_URL": self._work.as_uri(),
            # For a checkpoint of the plain engine's.
            "PULUMI_CONFIG_PASSPHRASE": toolchain.passphrase,
            # Only the final checkpoint is kept, and a killed run is made good from the cluster.
            "PULUMI_EXPERIMENTAL": "true",
            "PULUMI_SKIP_CHECKPOINTS": "true",
        }

    def run(self, run: Run) -> Outcome:
        try:
            stack = _PrivateStack(run.stack, self._workspace(run), run.checkpoint)
            try:
                if run.program:
                    transcript = stack.up(program=inline(run.program), color="never", suppress_outputs=True).stdout
                else:
                    transcript = stack.destroy(color="never").stdout
            except auto.CommandError as error:
                return Outcome(stack.checkpoint(), cause_in(str(error)), log=log_in(str(error)))
            return Outcome(stack.checkpoint(), log=log_in(transcript))
        finally:
            shutil.rmtree(self._work, ignore_errors=True)

    def _workspace(self, run: Run) -> auto.LocalWorkspace:
        self._work.mkdir()
        wrapped = dig(run.checkpoint, "checkpoint", "latest", "secrets_providers", "state", "encryptedkey")
        settings = compact(secretsprovider=KEYS_URL, encryptedkey=wrapped, config=PROVIDER_CONFIG)
        (self._work / "Pulumi.yaml").write_text(json.dumps({"name": PROJECT, "runtime": "python"}))
        (self._work / f"Pulumi.{run.stack}.yaml").write_text(json.dumps(settings))
        return _PrivateWorkspace(
            work_dir=str(self._work),
            pulumi_home=str(self._home),
            env_vars=self._environment,
            pulumi_command=self._command,
        )


class _PrivateWorkspace(auto.LocalWorkspace):
    def select_stack(self, stack_name: str) -> None:
        """Does nothing, since every command names its stack."""


class _PrivateStack(auto.Stack):
    """A stack whose files we lay out and read ourselves.

    The stock class starts the CLI five more times around each update: to select and create the stack, twice
    for its outputs, and for its history.
    """

    def __init__(self, name: str, workspace: auto.LocalWorkspace, checkpoint: Json | None) -> None:
        super().__init__(name, workspace, _SELECT)
        backend = Path(workspace.work_dir, ".pulumi")
        self._history = backend / "history" / PROJECT / name
        self._file = backend / "stacks" / PROJECT / f"{name}.json"
        self._file.parent.mkdir(parents=True)
        (backend / "meta.yaml").write_text("version: 1\n")
        empty = {"version": 3, "checkpoint": {"stack": f"organization/{PROJECT}/{name}"}}
        self._file.write_text(json.dumps(checkpoint or empty))

    def checkpoint(self) -> Json:
        checkpoint: Json = json.loads(self._file.read_bytes())
        return checkpoint

    def outputs(self) -> auto.OutputMap:
        """Reads the outputs from the checkpoint. Secret values stay encrypted."""
        root = next(entry for entry in resources(self.checkpoint()) if entry["type"] == "pulumi:pulumi:Stack")
        return {
            name: auto.OutputValue(value, secret=isinstance(value, dict) and "ciphertext" in value)
            for name, value in root.get("outputs", {}).items()
        }

    def info(self, show_secrets: bool = True) -> auto.UpdateSummary:
        update = json.loads(max(self._history.glob("*.history.json")).read_bytes())
        return auto.UpdateSummary(
            kind=update["kind"],
            start_time=datetime.fromtimestamp(update["startTime"], UTC),
            end_time=datetime.fromtimestamp(update["endTime"], UTC),
            message=update["message"],
            environment=update["environment"],
            config={},
            result=update["result"],
            resource_changes=update.get("resourceChanges"),
        )
