"""The copy of a running workspace's files, with the real scripts on folders of this machine."""

import os
import shutil
import signal
import stat
import subprocess
from contextlib import suppress
from importlib.resources import files

import pytest

from tests.support.waiting import until
from upkeep.components.apps.devcontainer.migration import DISCARD_FILES, SCRIPT, has_files_to_copy
from upkeep.components.apps.devcontainer.pod import KEEPS_FILES

MIGRATED = files("upkeep.components.apps.devcontainer") / "scripts" / "migrated.sh"
AWKWARD = ("a b", " lead", "trail ", "-rf", "line\nbreak", "\n\n", "back\\slash", "$(id)*[x]", "..dots", "\udcff")


class Container:
    """Stands for the old pod. Its user has no home, so only `folder` is copied, as `/workspaces` would be."""

    def __init__(self, root, path):
        self.data = root / "data"
        self.folder = root / "workspaces"
        self.copy = self.data / ".devcontainer/copied/workspaces"
        self.programs = root / "programs"
        self.mounts = []
        self._scratch = root / "scratch"
        self._path = f"{self.programs}:{path}"
        self._groups = []
        for folder in (self.data, self.folder, self.programs):
            folder.mkdir()

    def ask(self):
        arguments = [self.data, self._scratch, "no-such-user", self.folder, *self.mounts]
        command = ["sh", "-c", SCRIPT, "upkeep-copy", *arguments]
        with subprocess.Popen(command, env={"PATH": self._path}, stdout=subprocess.PIPE, process_group=0) as asking:
            self._groups.append(asking.pid)
            return asking.stdout.read().decode().strip()

    def answer(self):
        return until(lambda: (said := self.ask()) != "copying" and said)

    def replace_program(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)

    def end(self):
        while self._groups:
            with suppress(ProcessLookupError):
                os.killpg(self._groups.pop(), signal.SIGKILL)

    def start_next_pod(self):
        self.end()
        subprocess.run(["sh", MIGRATED, self.data], check=True)


@pytest.fixture
def container(request, tmp_path):
    path = os.environ["PATH"]
    if getattr(request, "param", None) == "busybox":
        if not shutil.which("busybox"):
            pytest.skip("needs busybox")
        path = tmp_path / "busybox"
        path.mkdir()
        subprocess.run([shutil.which("busybox"), "--install", "-s", path], check=True)
    made = Container(tmp_path, path)
    yield made
    made.end()


with_each_toolset = pytest.mark.parametrize("container", ["system", "busybox"], indirect=True)


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    def describe(path):
        if path.is_symlink():
            return path.readlink()
        return stat.filemode(path.stat().st_mode), path.is_file() and path.read_bytes()

    with suppress(OSError):
        return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}


@with_each_toolset
def test_the_next_pod_gets_every_file(container):
    write(container.folder, {f"{name}/{name}": "text" for name in AWKWARD} | {".ssh/key": "private"})
    (container.folder / ".ssh/key").chmod(0o600)
    (container.folder / "dangling").symlink_to("/nowhere")

    assert container.answer() == "copied"
    container.start_next_pod()

    assert contents(container.data / "workspaces") == contents(container.folder)
    assert not container.copy.parent.exists()


@with_each_toolset
def test_changes_after_the_first_copy_are_followed(container, tmp_path):
    folder = container.folder
    before = ("edited", "removed", "moved/inner", "to-folder", "to-file/inner", "to-link/inner", "run", "old\nname")
    write(folder, dict.fromkeys(before, "old"))
    write(tmp_path, {"outside/inner": "not the copy's"})
    assert container.answer() == "copied"

    for name in ("removed", "to-folder", "old\nname"):
        (folder / name).unlink()
    for name in ("to-file", "to-link"):
        shutil.rmtree(folder / name)
    (folder / "to-link").symlink_to(tmp_path / "outside")
    (folder / "moved").rename(folder / "renamed")
    (folder / "run").chmod(0o700)
    write(folder, dict.fromkeys(["edited", "to-folder/inner", "to-file", *(f"new/{name}" for name in AWKWARD)], "new"))

    until(lambda: contents(container.copy) == contents(folder))
    assert (tmp_path / "outside/inner").exists()
    assert container.answer() == "copied"


@with_each_toolset
def test_neither_a_mount_nor_the_file_of_secret_variables_is_copied(container):
    write(container.folder, dict.fromkeys(["in/[clone]/file", "in/mine", ".ssh/environment", ".ssh/key"], "text"))
    container.mounts = [container.folder / "in/[clone]"]
    assert container.answer() == "copied"

    write(container.folder, {"in/[clone]/later": "text", "later": "text"})

    until(lambda: (container.copy / "later").exists())
    assert set(contents(container.copy)) == {"in", "in/mine", ".ssh", ".ssh/key", "later"}


def test_a_folder_that_is_on_a_volume_already_is_left_alone(container):
    write(container.folder, {"file": "text"})
    write(container.data, {"workspaces/stored": "text"})
    container.mounts = [container.folder]

    assert container.answer() == "copied"
    container.start_next_pod()

    assert set(contents(container.data)) == {".devcontainer", "workspaces", "workspaces/stored"}


def test_a_copy_that_would_not_fit_is_not_begun(container):
    (container.folder / "large").write_bytes(os.urandom(3 << 20))
    container.replace_program("stat", f'[ "$1" != -f ] || exec echo "512 * 4096"\nexec {shutil.which("stat")} "$@"')

    assert container.answer() == f"failed {container.folder} needs 4 MiB, and the volume has 2 MiB free"
    assert contents(container.copy.parent) == {}


@pytest.mark.parametrize("failure", ["echo No space left on device >&2; exit 1", "kill -9 $$"])
def test_a_copy_that_fails_leaves_nothing_for_the_next_pod(container, failure):
    write(container.folder, {"file": "text"})
    container.replace_program("cp", f'{shutil.which("cp")} "$@"; {failure}')

    assert container.answer().startswith("failed ")
    assert contents(container.copy.parent) == {}


def test_a_slow_listing_that_found_changes_is_not_reported_as_copied(container):
    write(container.folder, {"file": "text"})
    # The first listing ends, by the clock, a minute after it began. The second never ends.
    listed = container.programs / "listed"
    container.replace_program("date", f"[ -e {listed} ] && echo 1060 || echo 1000")
    container.replace_program("find", f'[ ! -e {listed} ] || sleep 60\n: >{listed}\nexec {shutil.which("find")} "$@"')

    container.ask()
    until(container.copy.exists)

    assert container.ask() == "copying"


def test_a_copy_that_was_killed_is_made_again(container):
    write(container.folder, {"first": "text", "second": "text"})
    container.replace_program("cp", f'{shutil.which("cp")} "$@"; sleep 60')
    assert container.ask() == "copying"
    container.end()
    (container.programs / "cp").unlink()
    (container.folder / "first").unlink()

    assert container.answer() == "copied"
    assert contents(container.copy) == contents(container.folder)


def test_a_folder_of_the_same_name_on_the_volume_is_set_aside(container):
    write(container.folder, {"file": "from the container"})
    write(container.data, {"workspaces/file": "from the volume"})

    assert container.answer() == "copied"
    container.start_next_pod()

    (earlier,) = container.data.glob("workspaces.before-upgrade.*/workspaces/file")
    assert earlier.read_text() == "from the volume"
    assert (container.data / "workspaces/file").read_text() == "from the container"


@pytest.mark.parametrize(
    ("annotations", "state", "mount", "expected"),
    [
        ({}, "running", {}, True),
        ({KEEPS_FILES: "true"}, "running", {}, False),
        ({DISCARD_FILES: "true"}, "running", {}, False),
        ({}, "waiting", {}, False),
        ({}, "waiting", {"subPath": "home"}, True),
    ],
)
def test_only_a_pod_with_files_to_lose_is_waited_for(annotations, state, mount, expected):
    pod = {
        "metadata": {"annotations": annotations},
        "spec": {"containers": [{"name": "main", "volumeMounts": [{"name": "run"} | mount]}]},
        "status": {"containerStatuses": [{"name": "main", "containerID": "containerd://1", "state": {state: {}}}]},
    }

    assert has_files_to_copy(pod) is expected
