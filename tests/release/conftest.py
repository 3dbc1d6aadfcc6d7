import pytest

pytest.register_assert_rewrite("tests.release.installed", "tests.release.running")

from tests.release.installed import install_release  # noqa: E402


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return install_release(tmp_path_factory.mktemp("release"))
