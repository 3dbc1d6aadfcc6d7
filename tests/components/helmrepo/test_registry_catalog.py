import pytest

from tests.components.helmrepo.catalog_driver import in_state, records, sync, versions_of
from tests.helm.scripted_registry import Scripted
from tests.helm.test_mirror_registry import delete, page_without_link
from tests.support.cluster import Cluster
from tests.support.upstream import Answer
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import REPO
from upkeep.kube.types import SERVICE

pytestmark = pytest.mark.slow


def test_a_bad_tag_costs_no_record_and_is_read_again_and_an_idle_sync_fetches_no_manifest(cluster, name):
    with Scripted() as registry:
        for version in ("1.0.0", "2.0.0"):
            registry.put("web", version)
        registry.tags["web"].add("0.1.0")
        cluster.create(REPO, name, spec={"url": f"{registry.oci}/web", "plainHTTP": True})
        assert in_state(cluster, name)["status"]["skippedEntries"][0].startswith("web 0.1.0: ")
        before = versions_of(cluster, name)
        sync(cluster, name)
        assert sorted(registry.fetched("manifests")) == ["0.1.0", "1.0.0", "2.0.0"]

        for version in ("1.5.0", "1.6.0"):
            registry.put("web", version)
        for version in ("1.5.0", "2.0.0"):
            registry.fail(f"/v2/web/manifests/{version}", 403)
        status = sync(cluster, name)["status"]
        assert (status["unread"], status["skipped"]) == (2, 3)
        assert before.items() < versions_of(cluster, name).items()
        assert records(cluster, name).keys() - before.keys() == {"web-1.6.0"}

        registry.faults.clear()
        until(lambda: cluster.get(REPO, name)["status"]["unread"] == 0 and "web-1.5.0" in records(cluster, name))


def test_after_an_unconfirmed_end_only_a_tag_that_is_gone_loses_its_record(cluster, name):
    with Scripted() as registry:
        for major in range(1, 5):
            registry.put("web", f"{major}.0.0")
        cluster.create(REPO, name, spec={"url": f"{registry.oci}/web", "plainHTTP": True})
        in_state(cluster, name)
        page_without_link(registry, Answer(400))
        delete(registry, "web", "3.0.0")

        sync(cluster, name)

        assert records(cluster, name).keys() == {"web", "web-1.0.0", "web-2.0.0", "web-4.0.0"}


def test_the_status_url_follows_the_mirrors_certificate(cluster, upstream, name):
    allowed = Cluster(cluster.kubeconfig, "upkeep-system")
    cluster.create(REPO, name, spec={"url": upstream.url, "mirror": {"namespace": allowed.namespace}})
    cluster.ready(REPO, name)

    cluster.patch(REPO, name, spec={"mirror": {"tlsSecretName": name}})

    url = f"https://{name}-mirror.upkeep-system.svc"
    until(lambda: cluster.get(REPO, name)["status"]["mirrorURL"] == url)
    until(lambda: [port["port"] for port in allowed.get(SERVICE, f"{name}-mirror")["spec"]["ports"]] == [443])
    cluster.delete(REPO, name)
    cluster.gone(REPO, name)
