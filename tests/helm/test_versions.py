import json
import subprocess
import sys

import pytest
import semver
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.upstream import Upstream
from upkeep.helm.selection import Selection
from upkeep.helm.versions import highest, order_key, precedence, rank
from upkeep.sandbox.programs import kubernetes_bin

VERSIONS = "0.0.3 0.0.4 0.1.0 0.1.5 0.2.0 1.0.0 1.2.0-rc.1 1.2.0 v1.2.3 1.2.9+b 1.3.0-2 1.10 2.0.0-a 2.0.0 3.1.4"
RANGES = (
    "*; 1; 1.x; 1.2; 1.2.3; =v1.2.9; !=1.2.3; !=1.2; !=1.x; >1; >1.2; >1.2.0; <1.2; <=1.2; <=1; =<1.2.3; >= 1.2 < 2;"
    ">=1.2,<2; ~1; ~1.2; ~>1.2.3; ~0.0.0; ^1.2; ^0; ^0.0; ^0.0.3; ^0.1; ^0.1.2; 1.2 - 2; 0.1.0 - 1.2.3 || 3.X;"
    ">=0.0.0-0; >=1.2.0-0 <2; ^1.2.0-rc.1; ~1.2-0; <1 || >=2.0.0-0"
)
WORDS = st.lists(st.sampled_from(["0", "2", "10", "a", "B", "rc", "1a", "-"]), max_size=3).map(".".join)
SEMANTIC = st.builds(semver.Version, *[st.sampled_from([0, 2, 10])] * 3, WORDS.map(lambda words: words or None))
NUMBERS = st.lists(st.sampled_from(["0", "1", "2", "02", "10", "010", "2025", str(2**64 - 1)]), min_size=1, max_size=4)
ODD_WORDS = st.lists(st.sampled_from(["0", "2", "10", "02", "a", "B", "1a", "-", "_", "", str(2**64)]), max_size=3)
WRITTEN = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "", "", "v", "V"]),
    NUMBERS.map(".".join),
    ODD_WORDS.map(lambda words: "-" + ".".join(words) if words else ""),
    st.sampled_from(["", "", "", "+b", "+01.a", "+"]),
)


@pytest.fixture(scope="module")
def helm(tmp_path_factory):
    environment = {"HOME": str(tmp_path_factory.mktemp("helm"))}

    def run(*arguments):
        return subprocess.check_output([kubernetes_bin() / "helm", *arguments], env=environment)

    with Upstream() as upstream:
        for version in VERSIONS.split():
            upstream.add_chart("web", version)
        run("repo", "add", "up", upstream.url)
    return run


@pytest.mark.parametrize("versions", [text.strip() for text in RANGES.split(";")])
def test_a_range_admits_what_real_helm_finds(helm, versions):
    found = json.loads(helm("search", "repo", "up/", "--versions", "--output=json", f"--version={versions}"))

    admitted = set(filter(Selection(versions=versions).admits, VERSIONS.split()))

    assert admitted == {row["version"] for row in found}


@pytest.mark.parametrize("versions", ["latest", ">=", "1.2.3.4", ">=1 ||", "1 -", ">>1", " ", "1 && 2", "9" * 50])
def test_a_bad_range_is_refused_with_an_example(versions):
    with pytest.raises(ValueError, match=r"is not a version range: .*write one like"):
        Selection(versions=versions)


def test_a_prerelease_that_helm_cannot_read_is_left_out_like_any_other():
    assert list(filter(Selection(prereleases=False).admits, ["1.0.0-01", "1.0.0-a_b", "nightly"])) == ["nightly"]


def test_keeping_no_version_is_refused():
    with pytest.raises(ValueError, match="at least 1"):
        Selection(latest=0)


@given(SEMANTIC, SEMANTIC)
def test_versions_sort_as_the_standard_says(one, other):
    assert (order_key(str(one)) < order_key(str(other))) == (one < other)


@settings(max_examples=25)
@given(st.lists(WRITTEN, min_size=20, max_size=60, unique=True))
@example(["2024.12.18", "2025.02.03", "1.10", "1.9.0", "3", "1.0.0-01", "1.0.0-a_b", "1.0.0-a..b", f"{2**64}.0.0"])
@example([f"1.0.0-{word}" for word in (9, 2**64 - 1, 2**64, 10**20, "-", "1a", "a")])
def test_versions_are_read_and_ordered_as_real_helm_does(helm, versions):
    with Upstream() as upstream:
        entries = [{"name": "web", "version": version, "urls": ["web.tgz"]} for version in ["0.0.0", *versions]]
        upstream.files["/index.yaml"] = json.dumps({"apiVersion": "v1", "entries": {"web": entries}}).encode()
        helm("repo", "add", "--force-update", "drawn", upstream.url)
    found = [row["version"] for row in json.loads(helm("search", "repo", "drawn/", "-l", "--devel", "-ojson"))]

    ours = sorted(filter(rank, {"0.0.0", *versions}), key=order_key, reverse=True)

    assert set(ours) == set(found)
    # Helm leaves the order of equal versions open.
    assert list(map(precedence, ours)) == list(map(precedence, found))
    assert precedence(highest(["0.0.0", *versions])) == precedence(found[0])


@given(st.text().filter(lambda text: not text.removeprefix("v")[:1].isdigit()))
def test_any_other_text_sorts_lowest(text):
    assert order_key(text) < order_key("0.0.0-0")


def test_the_highest_may_be_zero_padded_or_a_prerelease():
    assert highest(["2024.12.18", "2025.02.03"]) == "2025.02.03"
    assert highest(["1.9", "v1.10.0-rc.1", "vv3.0.0"]) == "v1.10.0-rc.1"
    assert highest(["nightly"]) is None


def test_the_value_types_import_no_client_or_parser():
    code = "import sys, upkeep.helm.selection, upkeep.helm.listing, upkeep.helm.source; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert {"urllib3", "yaml", "ijson", "ssl"}.isdisjoint(loaded)
