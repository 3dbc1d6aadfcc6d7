"""Plain `pulumi`, set up as the docs say, with all its state in a scratch folder."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil

from tests.support.samples import CHECKOUT
from upkeep.sandbox.programs import kubernetes_provider, pulumi_cli


class Project:
    """A copy of the checkout's Pulumi project, so that `stack init` writes nothing into the checkout."""

    def __init__(self, folder, kubeconfig, stack="dev", source=None):
        self.folder, home = folder / "project", folder / "home"
        if source:
            shutil.copytree(source, self.folder)
        else:
            ignore = shutil.ignore_patterns("*.py*", "Pulumi.*")
            shutil.copytree(CHECKOUT / "stacks", self.folder / "stacks", ignore=ignore)
            for name in ("Pulumi.yaml", "__main__.py"):
                shutil.copy(CHECKOUT / name, self.folder)
        (self.folder / ".venv").symlink_to(sys.prefix)
        plugin = home / "plugins" / "resource-kubernetes-v4.25.0"
        plugin.mkdir(parents=True)
        (plugin / "pulumi-resource-kubernetes").symlink_to(kubernetes_provider())
        self._env = os.environ | {
            "KUBECONFIG": str(kubeconfig),
            "PULUMI_BACKEND_URL": folder.as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": "a test's",
            "PULUMI_HOME": str(home),
            "PULUMI_PYTHON_CMD": sys.executable,
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "TMPDIR": str(folder),
        }
        self.cli = pulumi_cli()
        self.pulumi("stack", "init", stack)

    def pulumi(self, *arguments, check=True):
        command = [pulumi_cli(), "--non-interactive", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self._env, capture_output=True, text=True, timeout=180)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    @contextmanager
    def running(self, *arguments):
        """The process, and a file with what it has printed so far."""
        log = self.folder.parent / "pulumi.log"
        command = [pulumi_cli(), "--non-interactive", *arguments]
        with log.open("w") as stream:
            process = psutil.Popen(command, cwd=self.folder, env=self._env, stdout=stream, stderr=stream)
        try:
            yield process, log
        finally:
            # As the engine ends its plugins: each with its process group.
            if process.poll() is None:
                groups = {os.getpgid(plugin.pid) for plugin in process.children()} - {os.getpgrp()}
                process.kill()
                for group in groups:
                    os.killpg(group, signal.SIGKILL)
            process.wait()

    def up(self, *flags, check=True):
        return self.pulumi("up", "--yes", "--skip-preview", *flags, check=check)

    def destroy(self, check=True):
        return self.pulumi("destroy", "--yes", "--skip-preview", check=check)

    def preview(self):
        """Each step that would change something, as operation and URN."""
        steps = json.loads(self.pulumi("preview", "--json").stdout).get("steps", [])
        return [(step["op"], step["urn"]) for step in steps if step["op"] != "same"]

    def run(self, *command, **env):
        """Any command, with upkeep on PATH but not Pulumi. A variable that is None is unset."""
        path = {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
        env = {name: str(value) for name, value in (self._env | path | env).items() if value is not None}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=300)

    def outputs(self):
        return json.loads(self.pulumi("stack", "output", "--json").stdout)

    def write_apps(self, *documents, stack="dev"):
        """Replace the stack's manifests."""
        folder = self.folder / "stacks" / stack
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "apps.json").write_text(json.dumps({"kind": "List", "items": documents}))
