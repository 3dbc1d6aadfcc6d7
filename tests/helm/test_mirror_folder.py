import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helm.test_mirror_sync import Mirror
from tests.support.upstream import Upstream
from tests.support.waiting import until
from upkeep.helm.errors import HelmError
from upkeep.helm.mirror.layout import PUBLISHED, archive_path


@pytest.fixture
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture
def mirror(upstream, tmp_path):
    return Mirror(upstream, tmp_path / "mirror")


@pytest.mark.parametrize("name", ["../../out", "/root", "a\\b", "nul\0", "é" * 300, "a b?c#d%2f"])
def test_any_name_gets_a_path_that_is_served(name):
    assert PUBLISHED.fullmatch(archive_path(name, name, "0" * 64))


def test_a_token_in_a_download_url_is_not_stored(upstream, mirror):
    upstream.add_chart("web", "1.0.0", urls=["web-1.0.0.tgz?token=s3cret"])

    assert mirror.sync().downloaded == 1
    assert not [path for path, (content, _) in mirror.snapshot().items() if b"s3cret" in content]


def test_names_neither_escape_nor_collide_in_any_case(upstream, mirror, tmp_path):
    archive = upstream.add_chart("web", "1.0.0")
    twins = [("Web", "1.0.0"), ("web", "1.0.0-A"), ("web", "1.0.0-a"), ("a-1", "1.0.0"), ("a", "1-1.0.0")]
    for name, version in [*twins, ("../../../out", "1.0.0"), ("up", "../../../1"), ("x" * 210, "1.0.0")]:
        upstream.add_chart(name, version, urls=["web-1.0.0.tgz"], digest=hashlib.sha256(archive).hexdigest())

    assert mirror.sync().complete

    paths = mirror.paths()
    assert set(twins) <= set(paths)
    assert len({str(path).lower() for path in paths.values()}) == len(paths)
    assert {path.resolve().parents[1] for path in tmp_path.rglob("*.tgz")} == {mirror.root / "charts"}


def test_nothing_is_written_through_a_link(upstream, mirror, tmp_path):
    mirror.sync()
    (outside := tmp_path / "outside").mkdir()
    (mirror.root / "charts").symlink_to(outside)
    upstream.add_chart("web", "1.0.0")

    with pytest.raises(HelmError, match="link"):
        mirror.sync()

    assert not list(outside.iterdir())


@pytest.mark.parametrize(("name", "cause"), [("photos/a.png", "not a mirror"), (".upkeep-mirror/format", "upgrade")])
def test_a_foreign_or_newer_folder_is_refused_untouched(mirror, name, cause):
    (mirror.root / name).parent.mkdir(parents=True)
    (mirror.root / name).write_text("2\n")
    before = mirror.snapshot()

    with pytest.raises(HelmError, match=cause):
        mirror.sync()

    assert mirror.snapshot() == before


def test_a_new_volume_is_taken_and_others_can_read_it_under_any_umask(upstream, mirror):
    (mirror.root / "lost+found").mkdir(parents=True)
    upstream.add_chart("web", "1.0.0")
    umask = os.umask(0o077)
    try:
        mirror.sync()
    finally:
        os.umask(umask)

    archive = mirror.paths()["web", "1.0.0"]
    paths = (mirror.root / "index.yaml", archive, *archive.parents[:2])
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o644, 0o644, 0o755, 0o755]


def test_a_journal_cut_short_loses_only_its_last_line(upstream, mirror):
    upstream.add_chart("web", "1.0.0")
    mirror.sync()
    with (mirror.root / ".upkeep-mirror/journal").open("a") as journal:
        journal.write('{"chart": "d')
    upstream.add_chart("db", "1.0.0")

    assert [mirror.sync().downloaded for _ in range(2)] == [1, 0]


def test_a_second_sync_waits_for_the_first(upstream, mirror):
    upstream.add_chart("web", "1.0.0")

    def hold_until_the_other_waits(_):
        until(lambda: mirror.said, 10)

    upstream.handler = hold_until_the_other_waits

    with ThreadPoolExecutor() as pool:
        syncs = [pool.submit(mirror.sync) for _ in range(2)]

    assert sorted(sync.result().downloaded for sync in syncs) == [0, 1]
    assert mirror.said == [f"Waiting for another sync of {mirror.root}"]
