import pytest

from upkeep.components.apps.helmrepo.names import REPO


@pytest.fixture
def name(cluster):
    """For a Repo, which has no namespace to keep it apart. It is paused afterwards, as its upstream has gone."""
    yield cluster.namespace
    if cluster.get(REPO, cluster.namespace):
        cluster.annotate(REPO, cluster.namespace, {"upkeep.dev/paused": "true"})
