import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import psutil

from tests.support.samples import CHECKOUT
from upkeep.components.kinds import KINDS


def test_a_wheel_installed_outside_the_checkout_runs_the_demo(tmp_path):
    def run(*command, **options):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    source, home, scratch = tmp_path / "source", tmp_path / "venv", tmp_path / "tmp"
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir=dist", source)
    shutil.rmtree(source)
    venv.create(home)
    run(*pip, "--python", home / "bin" / "python", "install", "--no-deps", *(tmp_path / "dist").iterdir())
    # The dependencies are borrowed. A folder added this way has its own .pth files ignored, and so the checkout.
    (packages,) = home.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    scratch.mkdir()

    done = run(home / "bin" / "upkeep", "demo", env=os.environ | {"TMPDIR": str(scratch)})

    rows = [line.split() for line in done.stdout.splitlines()]
    assert {row[0].partition("/")[0] for row in rows if row[1:2] == ["True"]} == set(KINDS)
    assert "http://web.dev.example.com" in done.stdout
    assert "simulated" in done.stderr
    assert list(scratch.iterdir()) == []
    commands = (" ".join(process.info["cmdline"] or []) for process in psutil.process_iter(["cmdline"]))
    assert [command for command in commands if str(tmp_path) in command] == []
