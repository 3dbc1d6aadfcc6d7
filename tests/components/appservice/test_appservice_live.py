import pytest
import yaml

from tests.support.cluster import Cluster, container, uid
from tests.support.daemon import Daemon
from tests.support.samples import APP, CHECKOUT, WEB, open_crd, shared_data
from tests.support.waiting import until
from upkeep.components.kinds.crd import definition
from upkeep.components.registry import KINDS
from upkeep.kube.documents import condition
from upkeep.kube.errors import ApiError
from upkeep.kube.types import (
    AUTOSCALER,
    DEPLOYMENT,
    DISRUPTION_BUDGET,
    HTTP_ROUTE,
    INGRESS,
    SECRET,
    SERVICE,
    Ref,
)
from upkeep.loader.environment import load


def regrouped(name):
    return shared_data("appservice", name).read_text().replace("app.github.com", APP.group)


def test_the_original_sample_converges(cluster):
    cluster.kubectl("apply", "-f", "-", stdin=regrouped("app_v1alpha1_appservice.yaml"))

    app = cluster.ready(APP, "appservice-sample")

    assert app["status"]["url"] == "http://test.treesir.pub"
    assert cluster.get(SERVICE, "appservice-sample")["spec"]["ports"][0]["nodePort"] == 30002


def test_the_original_sample_without_a_spec_is_refused(cluster):
    done = cluster.kubectl("apply", "-f", "-", stdin=regrouped("app_v1alpha1_appservice_default.yaml"), check=False)

    assert done.returncode
    assert "spec: Required value" in done.stderr


@pytest.mark.parametrize(
    ("name", "spec", "message"),
    [
        ("web", None, "spec: Required value"),
        ("web", {"image": "web:1"}, "spec.size: Required value"),
        ("web", WEB | {"size": -1}, "spec.size"),
        ("web", WEB | {"ports": []}, "spec.hostname: .*needs a TCP port"),
        ("web", WEB | {"ports": [{"port": 80}, {"port": 80}]}, "spec.ports: .*twice"),
        (
            "web",
            WEB | {"autoscaling": {"minReplicas": 3, "maxReplicas": 2}},
            "maxReplicas: .*at least minReplicas",
        ),
        ("web", WEB | {"disruptionBudget": {}}, "exactly one of minAvailable, maxUnavailable"),
        ("web", WEB | {"ingress": {}, "httpRoute": {"parentRefs": [{"name": "g"}]}}, "set only one"),
        ("web", WEB | {"serviceType": "ClusterIP", "ports": [{"port": 80, "nodePort": 30080}]}, "nodePort"),
        ("web", WEB | {"resources": {"limits": {"cpu": "lots"}}}, "spec.resources.limits.cpu"),
        ("my.app", WEB, "metadata.name"),
        ("a" * 64, WEB, "metadata.name"),
    ],
)
def test_the_crd_refuses_what_it_can(cluster, name, spec, message):
    with pytest.raises(ApiError, match=message):
        cluster.create(APP, name, spec=spec)


def test_what_the_crd_cannot_see_stalls_and_leaves_the_children(cluster, daemon):
    cluster.create(APP, "web", spec=WEB)
    cluster.ready(APP, "web")

    cluster.patch(APP, "web", spec={"image": "web:2", "serviceAnnotations": {"pulumi.com/patchForce": "no"}})

    app = cluster.when(APP, "web", "Stalled", "InvalidSpec", "spec.serviceAnnotations: pulumi.com/patchForce")
    assert app["status"]["availableReplicas"] == 1
    assert container(cluster.get(DEPLOYMENT, "web"))["image"] == "web:1"
    assert daemon.runs_in(cluster) == 1


def test_every_option_is_accepted_by_the_server_and_settles_in_one_run(cluster, daemon):
    term = {"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": "web"}}}
    (example,) = (entry for entry in load([CHECKOUT / "stacks/prod"]).apps if entry.kind.api == APP)
    spec = example.document["spec"] | {
        "serviceType": "ClusterIP",
        "livenessProbe": {"tcpSocket": {"port": 8080}},
        "topologySpreadConstraints": [
            {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
        ],
        "command": ["serve"],
        "args": ["$(A); rm -rf /", ""],
        "envs": [
            {"name": "A", "value": ""},
            {"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        ],
        "envFrom": [{"secretRef": {"name": "extra", "optional": True}}],
        "imagePullSecrets": [{"name": "registry"}],
        "serviceAccountName": "default",
        "podSecurityContext": {},
        "podAnnotations": {"example.com/snake_case": ""},
        "startupProbe": {"exec": {"command": ["true"]}, "initialDelaySeconds": 0},
        "nodeSelector": {"kubernetes.io/hostname": "sandbox-2"},
        "tolerations": [{"operator": "Exists"}],
        "affinity": {
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]
            }
        },
        "ports": [{"port": 80, "targetPort": "http"}, {"port": 53, "protocol": "UDP"}, {"port": 53}],
    }
    cluster.create(APP, "web", spec=spec)

    app = cluster.ready(APP, "web")

    template = cluster.get(DEPLOYMENT, "web")["spec"]["template"]
    assert template["metadata"]["labels"] == {"app": "web", "upkeep.dev/app": "appservice-web"}
    assert template["metadata"]["annotations"].keys() == {*spec["podAnnotations"], "upkeep.dev/references"}
    for field in ("nodeSelector", "tolerations", "affinity", "imagePullSecrets", "serviceAccountName"):
        assert template["spec"][field] == spec[field]
    for field in ("command", "args", "envFrom", "securityContext", "resources"):
        assert container(template)[field] == spec[field]
    assert cluster.get(DISRUPTION_BUDGET, "web")["spec"]["maxUnavailable"] == 1
    assert app["status"]["url"] == "https://www.example.com"
    assert daemon.runs_in(cluster) == 1


def test_kubectl_scale_and_get_work(cluster):
    cluster.create(APP, "web", spec=WEB)

    cluster.kubectl("scale", "appservice/web", "--replicas=3")

    app = cluster.ready(APP, "web")
    assert (app["status"]["replicas"], app["status"]["readyReplicas"]) == (3, 3)
    assert condition(app, "Available")["status"] == "True"
    row = cluster.kubectl("get", "appservices", "--no-headers").stdout.split()
    assert row[:5] == ["web", "True", "RolledOut", "3", f"http://{cluster.host_of('web')}"]


def test_the_autoscaler_takes_over_without_a_dip_and_is_never_fought(cluster, daemon):
    def replicas():
        return cluster.get(DEPLOYMENT, "web")["spec"]["replicas"]

    cluster.create(APP, "web", spec=WEB | {"size": 4})
    app = cluster.ready(APP, "web")
    pods = cluster.pod_uids("app=web")

    cluster.patch(APP, "web", spec={"autoscaling": {"maxReplicas": 9}})
    cluster.ready(APP, "web")
    assert cluster.pod_uids("app=web") == pods

    cluster.kubectl("scale", "deployment/web", "--replicas=6")
    cluster.patch(APP, "web", spec={"size": 2})
    cluster.ready(APP, "web")
    assert (replicas(), daemon.runs_in(cluster)) == (6, 2)

    cluster.patch(APP, "web", spec={"image": "web:2"})
    cluster.ready(APP, "web")
    cluster.client.delete(SECRET, cluster.client.get(Ref(SECRET, "upkeep-system", f"upkeep-state-{uid(app)}")))
    cluster.patch(APP, "web", spec={"image": "web:3"})
    cluster.ready(APP, "web")
    assert replicas() == 6

    cluster.patch(APP, "web", spec={"autoscaling": None})
    cluster.ready(APP, "web")
    assert (replicas(), cluster.get(AUTOSCALER, "web")) == (2, None)


def test_autoscaling_lifts_an_app_off_zero(cluster):
    cluster.create(APP, "web", spec=WEB | {"size": 0})
    cluster.ready(APP, "web")

    cluster.patch(APP, "web", spec={"autoscaling": {"minReplicas": 2, "maxReplicas": 3}})

    assert cluster.ready(APP, "web")["status"]["availableReplicas"] == 2


def test_the_service_keeps_its_addresses_across_edits_and_types(cluster):
    cluster.create(APP, "web", spec=WEB | {"hostname": "", "serviceType": "NodePort"})
    cluster.ready(APP, "web")
    before = cluster.get(SERVICE, "web")

    cluster.patch(APP, "web", spec={"serviceType": "LoadBalancer", "ports": [*WEB["ports"], {"port": 9090}]})
    until(lambda: cluster.ready(APP, "web")["status"]["url"].startswith("http://203.0.113."))
    assert cluster.get(SERVICE, "web")["spec"]["ports"][0]["nodePort"] == before["spec"]["ports"][0]["nodePort"]

    cluster.patch(APP, "web", spec={"serviceType": "ClusterIP"})
    assert cluster.ready(APP, "web")["status"]["url"] == f"http://web.{cluster.namespace}.svc"
    after = cluster.get(SERVICE, "web")
    assert (uid(after), after["spec"]["clusterIP"]) == (uid(before), before["spec"]["clusterIP"])


def test_old_pods_do_not_make_a_failing_rollout_ready(cluster):
    cluster.create(APP, "web", spec=WEB)
    cluster.ready(APP, "web")

    for image, reason, cause in [
        ("web:sandbox-pull-error", "ImagePullFailed", "cannot pull image web:sandbox-pull-error"),
        ("web:sandbox-crash", "CrashLoop", "exit code 1"),
    ]:
        cluster.patch(APP, "web", spec={"image": image})

        app = cluster.when(APP, "web", "Ready", reason, cause, status="False")
        assert app["status"]["availableReplicas"] == 1


def test_an_http_route_replaces_the_ingress_once_the_cluster_has_the_kind(cluster):
    cluster.create(APP, "web", spec=WEB)
    cluster.ready(APP, "web")

    cluster.patch(APP, "web", spec={"httpRoute": {"parentRefs": [{"name": "edge"}], "scheme": "https"}})
    cluster.when(APP, "web", "Stalled", "KindMissing", "no HTTPRoute in gateway.networking.k8s.io/v1")
    assert cluster.get(INGRESS, "web")
    cluster.install_crds(open_crd(HTTP_ROUTE))

    assert cluster.ready(APP, "web")["status"]["url"] == f"https://{cluster.host_of('web')}"
    route = cluster.get(HTTP_ROUTE, "web")
    assert route["spec"]["rules"][0]["backendRefs"] == [{"name": "web", "port": 80}]
    assert cluster.get(INGRESS, "web") is None

    refusal = {"type": "Accepted", "status": "False", "message": "no listener allows it"}
    status = {"parents": [{"parentRef": {"name": "edge"}, "conditions": [refusal]}]}
    cluster.client.replace(HTTP_ROUTE, route | {"status": status}, "status")
    cluster.when(APP, "web", "Stalled", "RouteRefused", "no listener allows it")


def test_objects_stored_under_a_looser_crd_are_served_or_stalled(own_sandbox):
    cluster = Cluster(own_sandbox.kubeconfig)
    cluster.install_crds(open_crd(APP))
    cluster.create(APP, "empty")
    cluster.create(APP, "dotted.name", spec=WEB)
    # As the Go operator's own updates left it.
    as_written_by_go = WEB | {"resources": {}, "ports": [{"port": 80, "targetPort": 0}], "extra": 1}
    cluster.create(APP, "old", metadata={"annotations": {"spec": "{}"}}, spec=as_written_by_go)
    cluster.kubectl("replace", "-f", "-", stdin=yaml.dump(definition(KINDS["AppService"])))

    with Daemon(own_sandbox):
        cluster.when(APP, "empty", "Stalled", "InvalidSpec", "spec.image: is required")
        cluster.when(APP, "dotted.name", "Stalled", "InvalidSpec", "metadata.name")
        cluster.ready(APP, "old")
        for name in ("empty", "dotted.name"):
            cluster.delete(APP, name)
            cluster.gone(APP, name)
