"""Driving a sandbox as a person would: with kubectl."""

import json
import subprocess
import time

import psutil

from upkeep.sandbox.programs import kubernetes_bin


class Kubectl:
    def __init__(self, sandbox, namespace="default"):
        self._argv = [
            kubernetes_bin() / "kubectl",
            f"--kubeconfig={sandbox.kubeconfig}",
            f"--cache-dir={sandbox.folder / 'kubectl'}",
            f"--namespace={namespace}",
        ]

    def attempt(self, *args, stdin=None):
        return subprocess.run([*self._argv, *args], input=stdin, capture_output=True, text=True, timeout=90)

    def __call__(self, *args, stdin=None):
        result = self.attempt(*args, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def create(self, kind, name, spec):
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        self("create", "-f", "-", stdin=json.dumps(manifest))

    def get(self, *args):
        return json.loads(self("get", *args, "-o", "json"))

    def wait(self, target, condition):
        """Return the object once it meets a condition of `kubectl wait`."""
        return json.loads(self("wait", target, f"--for={condition}", "--timeout=60s", "-o", "json") or "{}")


def eventually(check):
    deadline = time.monotonic() + 60
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition did not come true"
        time.sleep(0.05)
    return result


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
