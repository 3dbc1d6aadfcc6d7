"""An upkeep in a Python environment: the one under test, or a release."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.samples import CHECKOUT

RELEASES = {"0.1.0": "d35c75ace2edc80022b8716ba20b7b7b1fb4b92b", "0.2.0": "abdf14103d0c881cace1a38695949f6a36fdb7c3"}


@dataclass(frozen=True)
class Installed:
    environment: Path
    source: Path

    @property
    def command(self):
        return self.environment / "bin" / "upkeep"

    def upkeep(self, *arguments):
        return _run(self.command, *arguments)

    def python(self, *arguments):
        return _run(self.environment / "bin" / "python", "-P", *arguments)


CURRENT = Installed(Path(sys.prefix), CHECKOUT)


def install_release(folder, commit):
    """Skips the test where the repository's history does not have the release."""
    git = ["git", "-C", CHECKOUT]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        pytest.skip(f"needs git and the commit {commit[:7]}; in a shallow clone, `git fetch --unshallow`")
    release = Installed(folder / "venv", folder / "source")
    _run(*git, "archive", f"--output={folder / 'source.tar'}", "--prefix=source/", commit)
    _run("tar", "-xf", folder / "source.tar", "-C", folder)

    venv.create(release.environment, symlinks=True)
    # The dependencies are borrowed, so pip fetches only those that have changed since the release.
    # A folder added this way has its own .pth files ignored, and so the checkout.
    (packages,) = release.environment.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    release.python(*pip, "--requirement", release.source / "requirements.lock")
    release.python(*pip, "--no-build-isolation", "--ignore-installed", release.source)
    assert release.python("-c", "import upkeep.stacks as it; print(it.__file__)").startswith(str(packages))
    return release


def _run(*command):
    # None of these commands needs a cluster, so none may find the developer's.
    env = os.environ | {"KUBECONFIG": os.devnull}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
