"""A team member with plain `pulumi`, set up as docs/state.md says."""

import base64
import json
import os
import subprocess

from tests.support.cluster import Cluster, uid
from upkeep.kube.types import SECRET
from upkeep.sandbox.programs import pulumi_cli


class Team:
    def __init__(self, folder, url, env=None):
        self._folder = folder
        self._env = os.environ | (env or {})
        self._env |= {"PULUMI_BACKEND_URL": url, "PULUMI_HOME": str(folder), "PULUMI_SKIP_UPDATE_CHECK": "true"}

    def pulumi(self, *arguments, **env):
        command = [pulumi_cli(), "--non-interactive", *arguments]
        done = subprocess.run(
            command, cwd=self._folder, env=self._env | env, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def stacks(self):
        return [stack["name"] for stack in json.loads(self.pulumi("stack", "ls", "--all", "--json"))]

    def history(self, document):
        updates = json.loads(self.pulumi("stack", "history", "--json", "--stack", full_name(document)))
        return [(update["kind"], update["result"]) for update in updates]

    def export(self, document, *flags, **env):
        exported = self.pulumi("stack", "export", "--stack", full_name(document), *flags, **env)
        return json.loads(exported)["deployment"]


def stack_name(document):
    place = document["metadata"]
    return ".".join(filter(None, [document["kind"].lower(), place.get("namespace"), place["name"], uid(document)[:8]]))


def full_name(document):
    return f"organization/upkeep/{stack_name(document)}"


def state_of(cluster, document):
    return Cluster(cluster.kubeconfig, "upkeep-system").get(SECRET, f"upkeep-state-{uid(document)}")


def passphrase(cluster):
    key = Cluster(cluster.kubeconfig, "upkeep-system").get(SECRET, "upkeep-state-key")
    return base64.b64decode(key["data"]["passphrase"]).decode()
