import re

from tests.support.cluster import version
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import APPLICATION, REPO, REPO_LABEL, VERSION


def records(cluster, name):
    """A Repo's catalog, by each object's name less the Repo's."""
    found = [item for api in (APPLICATION, VERSION) for item in cluster.select(api, f"{REPO_LABEL}={name}")]
    return {item["metadata"]["name"].removeprefix(f"{name}-"): item for item in found}


def versions_of(cluster, name):
    return {key: version(item) for key, item in records(cluster, name).items()}


def in_state(cluster, name, state="successful", seconds=60):
    def check():
        repo = cluster.get(REPO, name)
        status = repo.get("status", {})
        assert (status.get("state"), status.get("observedGeneration")) == (state, repo["metadata"]["generation"]), (
            status
        )
        return repo

    return until(check, seconds)


def trigger(cluster, name):
    cluster.client.patch_status(cluster.ref(REPO, name), {"state": "manualTrigger"})


def sync(cluster, name, state="successful"):
    trigger(cluster, name)
    return in_state(cluster, name, state)


def stacks_run(daemon, name):
    return re.findall(rf"Repo/{name}: running the engine \(\w+ ?(\S*)\)", daemon.log)
