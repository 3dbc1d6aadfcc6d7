"""AppServices whose manifests set only what they must, with a real web server, PostgreSQL and Traefik."""

import json
import socket

import pytest

from tests.e2e import shop_images
from tests.e2e.traffic import steady_requests
from tests.support.samples import APP
from tests.support.waiting import until
from upkeep.kube.documents import condition, dig
from upkeep.kube.types import POD, SERVICE

HOST = "web.example.test"
PORTS = [{"port": 80, "targetPort": 8080}]
# It commits one row after another on one connection, and prints each that the server has acknowledged.
WRITER = """
import itertools, time, psycopg2
numbers = itertools.count()
while True:
    try:
        connection = psycopg2.connect(host="db", user="postgres", password="secret", connect_timeout=2)
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE IF NOT EXISTS commits (number int)")
        for number in numbers:
            cursor.execute("INSERT INTO commits VALUES (%s)", [number])
            print(number, flush=True)
            time.sleep(0.02)
    except psycopg2.Error:
        time.sleep(0.1)
"""
READER = """
import psycopg2
cursor = psycopg2.connect(host="db", user="postgres", password="secret").cursor()
cursor.execute("SELECT number FROM commits")
print(*(number for (number,) in cursor))
"""


@pytest.fixture(scope="module")
def web_image(node):
    # The shell ends at SIGTERM, which httpd as process 1 would ignore.
    serve = "trap exit TERM; httpd -f -p ${PORT:-8080} -h /www & sleep ${LIFETIME:-3600} & wait $!; exit 1"
    return node.image("web", files={"/www/index.html": "hello"}, cmd=["sh", "-c", serve])


def test_four_rollouts_drop_no_request(cluster, traefik, web_image):
    cluster.create(APP, "web", spec={"image": web_image, "size": 1, "hostname": HOST, "ports": PORTS})
    cluster.ready(APP, "web")
    until(lambda: traefik.request(HOST).data == b"hello")

    with steady_requests(traefik, HOST) as answers:
        for number in range(4):
            old = cluster.pod_uids("app=web")
            cluster.patch(APP, "web", spec={"envs": [{"name": "RELEASE", "value": str(number)}]})
            cluster.ready(APP, "web")
            assert cluster.pod_uids("app=web").isdisjoint(old)
        until(lambda: len(cluster.select(POD)) == 1)

    print(answers)
    assert answers.keys() == {200}
    assert answers[200] > 100
    assert traefik.request("other.example.test").status == 404


def test_a_release_that_dies_or_never_listens_replaces_no_good_pod(cluster, web_image):
    def restarts():
        statuses = [dig(pod, "status", "containerStatuses", default=[]) for pod in cluster.select(POD, "app=dies")]
        return sum(status["restartCount"] for listed in statuses for status in listed)

    releases = {"dies": {"name": "LIFETIME", "value": "8"}, "deaf": {"name": "PORT", "value": "9090"}}
    for name in releases:
        cluster.create(APP, name, spec={"image": web_image, "size": 1, "ports": PORTS})
    for name in releases:
        cluster.ready(APP, name)
    good = cluster.pod_uids("app")

    for name, variable in releases.items():
        cluster.patch(APP, name, spec={"envs": [variable]})
    until(restarts)
    cluster.when(APP, "deaf", "Reconciling", "ProbeFailed", "TCP port 8080")
    cluster.when(APP, "dies", "Reconciling", "CrashLoop")

    assert cluster.pod_uids("app") > good


def test_postgresql_stays_closed_and_loses_no_acknowledged_commit_to_five_evictions(cluster, node):
    def acknowledged():
        return cluster.kubectl("logs", "writer").stdout.split()

    def await_more_commits():
        before = len(acknowledged())
        until(lambda: len(acknowledged()) > before + 10)

    def evict(name):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        path = f"/api/v1/namespaces/{cluster.namespace}/pods/{name}/eviction"
        cluster.kubectl("create", f"--raw={path}", "-f", "-", stdin=json.dumps(eviction))

    variables = [{"name": "PGDATA", "value": "/data/postgres"}, {"name": "POSTGRES_PASSWORD", "value": "secret"}]
    spec = {"image": shop_images.postgres(node), "size": 1, "ports": [{"port": 5432}], "envs": variables}
    cluster.create(APP, "db", spec=spec | {"storage": {"size": "1Gi", "mountPath": "/data"}})
    client = {"name": "writer", "image": shop_images.api(node), "command": ["/usr/bin/python3", "-c", WRITER]}
    cluster.create(POD, "writer", spec={"containers": [client]})
    status = cluster.ready(APP, "db", seconds=120)["status"]
    until(lambda: condition(cluster.get(POD, "writer"), "Ready").get("status") == "True")
    await_more_commits()

    for _ in range(5):
        (pod,) = cluster.select(POD, "app=db")
        evict(pod["metadata"]["name"])
        cluster.gone(POD, pod["metadata"]["name"])
        await_more_commits()

    committed = acknowledged()
    stored = cluster.kubectl("exec", "writer", "--", "/usr/bin/python3", "-c", READER).stdout.split()
    print(f"{len(committed)} acknowledged commits")
    assert set(committed) - set(stored) == set()
    assert status["url"] == f"tcp://db.{cluster.namespace}.svc:5432"
    assert "nodePort" not in cluster.get(SERVICE, "db")["spec"]["ports"][0]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((node.ip, 5432), timeout=2)
