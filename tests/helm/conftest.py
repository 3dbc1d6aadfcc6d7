import pytest

from tests.helm.scripted_registry import Scripted
from tests.support.upstream import Upstream
from upkeep.helm import limits


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(limits, "FIRST_BACKOFF_SECONDS", 0)


@pytest.fixture
def realm():
    with Upstream(username="ann", password="secret") as realm:
        realm.files["/token"] = b'{"token": "first"}'
        yield realm


@pytest.fixture
def registry(realm):
    with Scripted(realm.url) as registry:
        for tag in ("1.0.0", "1.1.0", "1.2.0_b", "2.0.0-rc.1", "latest"):
            registry.put("charts/web", tag)
        yield registry
