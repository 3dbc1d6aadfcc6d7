"""Installs upkeep as pip does, with no checkout in sight."""

import shutil
import subprocess
import sys
import sysconfig
import venv

from tests.support.samples import CHECKOUT


def install(folder, way="wheel"):
    """Installs from a wheel or from git. Returns the folder of its scripts, and how its requirement ends."""

    def run(*command):
        done = subprocess.run(command, cwd=source, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    source, home = folder / "source", folder / "venv"
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(CHECKOUT, source, symlinks=True, ignore=ignored)
    venv.create(home)
    # The dependencies are borrowed. A folder added this way has its own .pth files ignored, and so the checkout.
    (packages,) = home.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--quiet", "--no-deps", "--no-build-isolation"]
    if way == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *options, f"--wheel-dir={folder}", ".")
        (wheel,) = folder.glob("*.whl")
        origin = wheel.as_uri()
    else:
        run("sh", "-c", "git init && git add . && git -c user.name=test -c user.email=test@localhost commit -m all")
        origin = f"git+{source.as_uri()}@{run('git', 'rev-parse', 'HEAD')}"
    run(home / "bin" / "python", "-m", "pip", "install", *options, "--ignore-installed", origin)
    shutil.rmtree(source)
    return home / "bin", origin
