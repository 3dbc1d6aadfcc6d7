"""The last release fills a mirror's folder, and then this code syncs it."""

from urllib.parse import unquote

import pytest
import yaml

from tests.helm.scripted_registry import Scripted
from tests.release.installed import CURRENT
from tests.support.upstream import SIGNATURE, signature_of

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(release, upstream, tmp_path):
    upstream.add_chart("api", "1.0.0")
    upstream.add_chart("api", "1.1.0-rc.1+build.5")
    upstream.add_chart("undigested", "0.1.0", digest=None)
    upstream.files["/api-1.0.0.tgz.prov"] = SIGNATURE
    release.upkeep("mirror", "sync", upstream.url, tmp_path / "mirror")
    upstream.requests.clear()
    return tmp_path / "mirror"


def files(folder):
    return {path: path.read_bytes() for path in (folder / "charts").rglob("*") if path.is_file()}


def urls(folder):
    entries = yaml.safe_load((folder / "index.yaml").read_text())["entries"]
    return {(name, entry["version"]): entry["urls"] for name, versions in entries.items() for entry in versions}


def downloads(upstream):
    return [request.path for request in upstream.requests if request.path.endswith(".tgz")]


def test_no_chart_is_fetched_again_moved_or_pruned(folder, upstream):
    before = files(folder), urls(folder)

    CURRENT.upkeep("mirror", "sync", upstream.url, folder, "--prune")

    assert {request.path for request in upstream.requests} == {"/index.yaml"}
    assert len(files(folder)) == 4
    assert (files(folder), urls(folder)) == before


def test_a_new_version_arrives_and_a_dropped_one_is_pruned(folder, upstream):
    upstream.add_chart("api", "1.2.0")
    upstream.remove_chart("api", "1.0.0")

    CURRENT.upkeep("mirror", "sync", upstream.url, folder, "--prune")

    assert downloads(upstream) == ["/api-1.2.0.tgz"]
    assert set(urls(folder)) == {("api", "1.2.0"), ("api", "1.1.0-rc.1+build.5"), ("undigested", "0.1.0")}
    assert set(files(folder)) == {folder / unquote(url) for (url,) in urls(folder).values()}


@pytest.mark.parametrize("release", ["0.1.0"], indirect=True)
def test_an_archive_that_the_release_renamed_gets_its_signed_name_without_a_download(release, upstream, tmp_path):
    upstream.files["/api-1.0.0.tgz.prov"] = signature_of(upstream.add_chart("api", "1.0.0"), "api-v1.0.0.tgz")
    release.upkeep("mirror", "sync", upstream.url, folder := tmp_path / "mirror")
    before = files(folder)
    upstream.requests.clear()

    CURRENT.upkeep("mirror", "sync", upstream.url, folder)
    assert urls(folder)["api", "1.0.0"][0].endswith("/api-v1.0.0.tgz")
    assert before.items() < files(folder).items()

    CURRENT.upkeep("mirror", "sync", upstream.url, folder, "--prune")
    assert {path.name.replace("-v", "-"): data for path, data in files(folder).items()} == {
        path.name: data for path, data in before.items()
    }
    assert (len(files(folder)), downloads(upstream)) == (2, [])


def test_a_registrys_mirror_is_kept_and_the_release_can_still_open_it(release, tmp_path):
    with Scripted() as registry:
        registry.put("api", "1.0.0", provenance=SIGNATURE)
        sync = ("mirror", "sync", f"{registry.oci}/api", folder := tmp_path / "mirror", "--plain-http", "--prune")
        release.upkeep(*sync)
        before = files(folder), urls(folder)

        assert "0 downloaded, 0 pruned" in CURRENT.upkeep(*sync)
        assert (files(folder), urls(folder)) == before

        registry.put("api", "1.1.0")
        CURRENT.upkeep(*sync)
        assert "2 in the mirror, 0 downloaded" in release.upkeep(*sync)
