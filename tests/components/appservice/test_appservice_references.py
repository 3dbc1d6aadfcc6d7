from tests.support.samples import APP, WEB
from tests.support.waiting import until
from upkeep.kube.types import CONFIG_MAP, SECRET

READS = {
    "envs": [{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "token"}}}],
    "envFrom": [{"configMapRef": {"name": "options"}}],
}


def test_pods_roll_when_a_value_that_they_read_changes_and_only_then(cluster, daemon):
    def rolled_from(pods):
        until(lambda: cluster.pod_uids("app=web").isdisjoint(pods))
        cluster.ready(APP, "web")
        return cluster.pod_uids("app=web")

    cluster.create(SECRET, "keys", stringData={"token": "1", "other": "1"})
    cluster.create(CONFIG_MAP, "options", data={"MODE": "a"})
    cluster.create(APP, "web", spec=WEB | READS)
    pods = rolled_from(set())

    cluster.patch(SECRET, "keys", stringData={"token": "2"})
    pods = rolled_from(pods)
    cluster.patch(CONFIG_MAP, "options", data={"MODE": "b"})
    pods = rolled_from(pods)
    assert daemon.runs_in(cluster) == 3

    cluster.patch(SECRET, "keys", metadata={"labels": {"a": "b"}}, stringData={"other": "2"})
    cluster.delete(CONFIG_MAP, "options")
    cluster.patch(APP, "web", spec={"serviceType": "ClusterIP"})
    cluster.ready(APP, "web")
    assert cluster.pod_uids("app=web") == pods


def test_pods_roll_when_a_mounted_file_changes_even_a_binary_one(cluster):
    cluster.create(CONFIG_MAP, "logo", binaryData={"logo.png": "AAAA"})
    cluster.create(APP, "web", spec=WEB | {"filesFrom": [{"mountPath": "/www", "configMapRef": {"name": "logo"}}]})
    cluster.ready(APP, "web")
    pods = cluster.pod_uids("app=web")

    cluster.patch(CONFIG_MAP, "logo", binaryData={"logo.png": "////"})

    until(lambda: cluster.pod_uids("app=web").isdisjoint(pods))


def test_the_status_says_what_a_pod_lacks_until_it_is_there(cluster):
    cluster.create(CONFIG_MAP, "options")
    cluster.create(APP, "web", spec=WEB | READS | {"nodeSelector": {"disk": "none"}})
    cluster.when(APP, "web", "Reconciling", "SecretMissing", "needs Secret keys, which does not exist")

    cluster.create(SECRET, "keys", stringData={"token": "1"})
    cluster.when(APP, "web", "Reconciling", "Unschedulable", "didn't match Pod's node affinity/selector")

    cluster.patch(APP, "web", spec={"nodeSelector": None})
    cluster.ready(APP, "web")
