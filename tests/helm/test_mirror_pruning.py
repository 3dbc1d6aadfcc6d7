import errno
import os
import shutil
import subprocess
import tempfile

import pytest

from tests.helm.test_mirror_commands import run
from tests.helm.test_mirror_sync import Mirror
from upkeep.helm.selection import Selection

WRONG_DIGEST = "0" * 64


@pytest.fixture
def mirror(upstream, tmp_path):
    return Mirror(upstream, tmp_path / "mirror")


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs of 1 MiB, as a folder. Without the right to mount one, the test is skipped."""
    (disk := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=1m", "upkeep-test", disk]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (disk / "ballast").write_bytes(bytes(2 << 20))


def hold(mirror, *versions):
    for version in versions:
        mirror.upstream.add_chart("web", version)
    assert mirror.sync().complete


def served(mirror):
    return [version for _, version in mirror.served()]


@pytest.mark.parametrize(
    ("versions", "left"),
    [
        (["2024.12.18", "2025.02.03"], ["2025.02.03"]),
        (["1.9.0", "1.10"], ["1.10"]),
        (["1.0.0", "1.1.0", "2.0.0-rc.1", "2.0.0-rc.2"], ["2.0.0-rc.2", "1.1.0"]),
        (["0.9.0", "1.0.0+9", "1.0.0+10"], ["1.0.0+9", "1.0.0+10"]),
        (["1.0.0", "2.0.0-01"], ["1.0.0"]),
    ],
)
def test_a_prune_spares_whatever_helm_may_take_for_the_newest(mirror, versions, left):
    hold(mirror, *versions)

    mirror.sync(prune=True, selection=Selection(latest=1))

    assert served(mirror) == left


@pytest.mark.parametrize("flaw", [{"digest": WRONG_DIGEST}, {"urls": []}])
def test_a_dropped_newest_version_stays_until_its_successor_arrives(upstream, mirror, flaw):
    hold(mirror, "1.0.0", "2.0.0")
    upstream.remove_chart("web", "2.0.0")
    upstream.add_chart("web", "3.0.0", **flaw)

    mirror.sync(prune=True)
    assert served(mirror) == ["2.0.0", "1.0.0"]

    upstream.add_chart("web", "3.0.0")
    mirror.sync(prune=True)
    assert served(mirror) == ["3.0.0", "1.0.0"]


def test_a_version_that_the_upstream_withdraws_is_pruned(upstream, mirror):
    hold(mirror, "1.0.0", "2.0.0", "3.0.0")
    upstream.remove_chart("web", "3.0.0")
    upstream.add_chart("web", "2.0.0", removed=True)

    mirror.sync(prune=True)

    assert served(mirror) == ["1.0.0"]


def test_a_new_range_leaves_a_chart_one_version_until_another_arrives(upstream, mirror):
    hold(mirror, "1.0.0", "1.1.0")
    upstream.add_chart("web", "2.0.0", digest=WRONG_DIGEST)

    mirror.sync(prune=True, selection=Selection(versions="^2"))

    assert served(mirror) == ["1.1.0"]


def test_a_prune_comes_before_the_downloads_and_leaves_the_latest_held(upstream, mirror):
    hold(mirror, "1.0.0", "2.0.0", "3.0.0")
    upstream.add_chart("web", "4.0.0")
    seen = {}

    def look(request):
        seen[request.path] = served(mirror), len(list(mirror.root.rglob("*.tgz")))

    upstream.handler = look

    assert mirror.sync(prune=True, selection=Selection(latest=2)).pruned == 2
    assert seen["/web-4.0.0.tgz"] == (["3.0.0", "2.0.0"], 2)
    assert served(mirror) == ["4.0.0", "3.0.0"]


@pytest.mark.parametrize("damaged", [False, True])
def test_a_prune_frees_a_full_disk(upstream, small_disk, monkeypatch, damaged):
    mirror = Mirror(upstream, small_disk / "mirror")
    hold(mirror, *(f"1.0.{n}" for n in range(9)))
    upstream.add_chart("web", "2.0.0")
    if damaged:
        mirror.paths()["web", "1.0.0"].unlink()
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    fill(small_disk)

    assert mirror.sync(prune=True, selection=Selection(latest=3)).complete

    assert served(mirror) == ["2.0.0", "1.0.8", "1.0.7"]
    assert len(list(mirror.root.rglob("*.tgz"))) == 3


@pytest.mark.parametrize("edit", [{"version": "2.0.0"}, {"version": "1.0.0", "keywords": ["word" * 2000]}])
def test_a_disk_that_stays_full_is_named_with_the_way_out_and_keeps_the_newest(upstream, small_disk, edit):
    mirror = Mirror(upstream, small_disk / "mirror")
    hold(mirror, "1.0.0")
    upstream.add_chart("web", **edit)
    fill(small_disk)

    done = run("sync", upstream.url, mirror.root, "--prune", "--latest=1")

    assert done.returncode == 1
    assert f"cannot write to {mirror.root}: No space left on device; give it more space" in done.stdout + done.stderr
    assert served(mirror) == ["1.0.0"]
    (small_disk / "ballast").unlink()
    assert mirror.sync(prune=True).complete
