import itertools

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support.cluster import Cluster  # noqa: E402
from tests.support.daemon import Daemon  # noqa: E402
from tests.support.role import least_privileged_kubeconfig  # noqa: E402
from tests.support.upstream import Upstream  # noqa: E402
from upkeep.sandbox.cluster import Sandbox  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_namespaces = (f"test-{number}" for number in itertools.count())


@pytest.fixture(scope="session")
def shared_sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("shared") / "sandbox") as sandbox:
        Cluster(sandbox.kubeconfig).install_crds()
        yield sandbox


@pytest.fixture(scope="session")
def daemon(shared_sandbox):
    kubeconfig = least_privileged_kubeconfig(Cluster(shared_sandbox.kubeconfig))
    with Daemon(shared_sandbox, "--take-over", env={"KUBECONFIG": str(kubeconfig)}) as running:
        yield running
        assert "Traceback" not in running.log
        assert "forbidden: User" not in running.log


@pytest.fixture
def cluster(shared_sandbox, daemon):
    """A new namespace in a cluster with the CRDs and a running daemon."""
    return Cluster(shared_sandbox.kubeconfig).in_new_namespace(next(_namespaces))


@pytest.fixture(scope="module")
def own_sandbox(tmp_path_factory):
    """A cluster with no CRD and no daemon, for tests that bring their own or break things."""
    with Sandbox(tmp_path_factory.mktemp("own") / "sandbox") as sandbox:
        yield sandbox


@pytest.fixture
def own_cluster(own_sandbox):
    return Cluster(own_sandbox.kubeconfig).in_new_namespace(next(_namespaces))


@pytest.fixture
def upstream():
    with Upstream() as running:
        yield running
