"""A user's shell, with an upkeep on PATH and all that it stores in a scratch folder."""

import os
import subprocess
import sysconfig

from upkeep.sandbox.programs import kubernetes_provider, sdk_version


class Shell:
    def __init__(self, scratch, scripts=None, **variables):
        self.folder = scratch
        plugin = scratch / "pulumi-home" / "plugins" / f"resource-kubernetes-v{sdk_version()}"
        plugin.mkdir(parents=True)
        (plugin / "pulumi-resource-kubernetes").symlink_to(kubernetes_provider())
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("PULUMI_")}
        own = {
            "KUBECONFIG": scratch / "no-kubeconfig",
            "KUBECACHEDIR": scratch / "kubectl-cache",
            "PATH": f"{scripts or sysconfig.get_path('scripts')}:{os.environ['PATH']}",
            "PULUMI_CONFIG_PASSPHRASE": "a test's",
            "PULUMI_HOME": scratch / "pulumi-home",
            "PULUMI_SKIP_UPDATE_CHECK": "true",
        }
        self._variables = inherited | {key: str(value) for key, value in (own | variables).items()}

    def run(self, script, check=True):
        """Standard output has standard error in it."""
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert (done.returncode == 0) == check, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    def start_project(self, name="apps"):
        """`upkeep init`, and the first steps that it suggests."""
        self.folder /= name
        self.folder.mkdir()
        self._variables["PATH"] = self.run('upkeep init . >/dev/null 2>&1; eval "$(upkeep env)"; printf %s "$PATH"')
