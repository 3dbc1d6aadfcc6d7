"""examples/shop, with real nginx, PostgreSQL and Traefik: once under the daemon, and once by `pulumi up`."""

import json

import pytest
import urllib3
import yaml

from tests.e2e import shop_images
from tests.e2e.traffic import steady_requests
from tests.support.cluster import uid
from tests.support.pulumi_cli import Project
from tests.support.samples import APP
from tests.support.waiting import until
from upkeep.kube.documents import condition
from upkeep.kube.types import JOB, POD, SECRET

HOST = "shop.example.com"
PASSWORD = "p$(x) 'y"
MIGRATION = "/etc/shop/migrations/2-stock.sql"


@pytest.fixture(scope="module")
def images(node):
    return {name: getattr(shop_images, name)(node) for name in ("nginx", "postgres", "api")}


class Shop:
    """The example's project, with an environment that names this node's images."""

    def __init__(self, cluster, folder, images, by):
        self.cluster, self.by = cluster, by
        self.project = Project(folder, cluster.kubeconfig, source=shop_images.SHOP)
        proxy = {"spec": {"containers": [{"name": "proxy", "image": images["nginx"]}]}}
        quick = {"drainSeconds": 3, "minReadySeconds": 0}
        self.web = quick | {"image": images["nginx"], "files": {}}
        self.api = quick | {"image": images["api"], "files": {}, "podTemplate": proxy}
        self.api["cronJobs"] = [{"name": "report", "schedule": "* * * * *"}]
        self.db = {"image": images["postgres"], "minReadySeconds": 0}
        if by == "daemon":
            cluster.create(SECRET, "db", stringData={"password": PASSWORD})
        else:
            self.project.pulumi("config", "set", "--secret", "dbPassword", PASSWORD)

    def apply(self):
        """Returns why it failed, if it did."""
        overrides = {f"AppService/{name}": {"spec": getattr(self, name)} for name in ("web", "api", "db")}
        spec = {"include": ["../base"], "namespace": self.cluster.namespace, "overrides": overrides}
        environment = {"apiVersion": "upkeep.dev/v1", "kind": "Environment", "spec": spec}
        (self.project.folder / "stacks/dev/environment.yaml").write_text(yaml.safe_dump(environment))
        if self.by == "pulumi":
            done = self.project.up(check=False)
            return done.stdout + done.stderr if done.returncode else None
        rendered = self.project.run("upkeep", "render", "--resources", "stacks/dev")
        assert rendered.returncode == 0, rendered.stderr
        self.cluster.kubectl("apply", "-f", "-", stdin=rendered.stdout)
        outcomes = [until(lambda name=name: self._outcome(name), 180) for name in ("db", "web", "api")]
        return next((outcome["message"] for outcome in outcomes if outcome["type"] == "Stalled"), None)

    def _outcome(self, name):
        app = self.cluster.get(APP, name)
        found = [condition(app, type_) for type_ in ("Ready", "Stalled")]
        current = (entry for entry in found if entry.get("observedGeneration") == app["metadata"]["generation"])
        return next((entry for entry in current if entry["status"] == "True"), None)

    def await_old_pods(self):
        until(lambda: not any("deletionTimestamp" in pod["metadata"] for pod in self.cluster.select(POD, "app")))


@pytest.mark.parametrize("by", ["daemon", "pulumi"])
def test_the_shop_serves_every_request_through_migrations_and_rollouts(cluster, traefik, images, tmp_path, by):
    def products():
        return json.loads(traefik.request(HOST, "/api/products").data)

    shop, job = Shop(cluster, tmp_path, images, by), "api-before-rollout"
    assert shop.apply() is None
    until(lambda: b"Our products" in traefik.request(HOST).data)
    until(lambda: traefik.request(HOST, "/api/products").status == 200)
    assert products()["products"][0] == {"name": "Kettle", "cents": 2900}
    photo = bytes(range(256))
    assert urllib3.request("PUT", f"{traefik.url}/api/uploads/a.png", body=photo, headers={"Host": HOST}).status == 201

    with steady_requests(traefik, HOST) as pages, steady_requests(traefik, HOST, "/api/products") as calls:
        old_pods = cluster.pod_uids("app=api")
        shop.api["files"] = {MIGRATION: "ALTER TABLE produce ADD stock int", "/etc/shop/shop.toml": 'currency = "£"'}
        assert 'relation "produce" does not exist' in shop.apply()
        assert (cluster.pod_uids("app=api"), products()["currency"]) == (old_pods, "EUR")

        shop.api["files"][MIGRATION] = "ALTER TABLE products ADD stock int DEFAULT 5"
        for number in range(2):
            before = cluster.pod_uids("app in (api, web)")
            shop.web["files"]["/usr/share/nginx/html/index.html"] = page = f"version {number}\r\n\t$(HOME) é "
            shop.api["podAnnotations"] = {"example.com/rollout": str(number)}
            assert shop.apply() is None
            shop.await_old_pods()
            assert cluster.pod_uids("app in (api, web)").isdisjoint(before)
            assert traefik.request(HOST).data == page.encode()
            if number == 0:
                migration = cluster.get(JOB, job)
                made = min(pod["metadata"]["creationTimestamp"] for pod in cluster.select(POD, "app=api"))
                assert migration["status"]["completionTime"] <= made

    print(f"\n{by}: {pages}, {calls}")
    assert all(counts.keys() == {200} and counts[200] > 100 for counts in (pages, calls)), (pages, calls)
    assert uid(cluster.get(JOB, job)) == uid(migration)
    assert (products()["currency"], products()["products"][0]["stock"]) == ("£", 5)
    assert traefik.request(HOST, "/api/uploads/a.png").data == photo
    until(lambda: traefik.request(HOST, "/api/uploads/report.txt").data == b"2 products\n", 90)
    assert cluster.kubectl("exec", "deployment/web", "--", "sh", "-c", "true", check=False).returncode
    if by == "pulumi":
        # Else its controllers would replace the pods that the fixture removes.
        cluster.kubectl("delete", "deployments,cronjobs", "--all", "--wait=false")
