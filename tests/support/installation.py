"""Installing and uninstalling with kubectl, as docs/installing.md says."""

import re
import shlex
import subprocess
import sys

from tests.components.dsapi.dsapi_samples import DS, SCHEDULER
from tests.components.gameserver.games import GAME, game
from tests.support.samples import APP, WEB
from upkeep.components.registry import KINDS

DEV = KINDS["DevcontainerApp"].api


def manifests(*flags, python=()):
    command = [sys.executable, "-P", *python, "-m", "upkeep.cli", "manifests", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def install(cluster, *flags):
    """Returns what was applied."""
    printed = manifests(*flags)
    assert printed.returncode == 0, printed.stderr
    applied = cluster.everywhere().kubectl("apply", "-f", "-", stdin=printed.stdout)
    assert "would violate PodSecurity" not in applied.stderr
    return printed.stdout


def uninstall_command(text):
    return re.search(r"^(?:# )?kubectl (delete deployment.*)", text.replace("\\\n", ""), re.MULTILINE)[1]


def uninstall(cluster, text):
    """With the command that `text` gives."""
    cluster.everywhere().kubectl(*shlex.split(uninstall_command(text)))


def namespaced_apps():
    """A spec of each namespaced kind, by type and name."""
    workspace = {"image": "devbox:1", "sshPublicKeyList": ["ssh-ed25519 AAAA ada"]}
    return {(APP, "web"): WEB, (DEV, "dev"): {"statefulset": workspace}, (GAME, "game"): game(), (DS, "ds"): SCHEDULER}
