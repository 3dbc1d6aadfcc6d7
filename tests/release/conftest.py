from functools import cache

import pytest

pytest.register_assert_rewrite("tests.release.installed", "tests.release.running")

from tests.release.installed import RELEASES, install_release  # noqa: E402


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Installs a release by its number, once."""
    return cache(lambda number: install_release(tmp_path_factory.mktemp("release"), RELEASES[number]))


@pytest.fixture(scope="module", params=[pytest.param("0.1.0", marks=pytest.mark.long), "0.2.0"])
def release(request, installed):
    return installed(request.param)
