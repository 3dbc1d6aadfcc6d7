"""Pod templates, common labels, outputs and transformations, on the real API server."""

import json

import pytest

from tests.components.gameserver.games import BROWSER, GAME, game
from tests.support.apps import manifest
from tests.support.cluster import container, uid
from tests.support.pulumi_cli import Project
from tests.support.waiting import until
from upkeep.components.registry import KINDS
from upkeep.components.schema.pod_fields import MERGE_KEYS
from upkeep.kube.types import CLAIM, DEPLOYMENT, NAMESPACE, POD, SECRET, SERVICE

CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
RESTRICTED = {
    "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    "containers": [{"name": "server", "securityContext": CONFINED}],
}

PROGRAM = """
import pulumi
import pulumi_kubernetes as k8s
from upkeep.components import AppService, ServerManager

config = pulumi.Config()
namespace = config.require("namespace")
login = k8s.core.v1.Secret("login", metadata={"namespace": namespace}, string_data={"key": "value"})


def later(value):
    return login.metadata.uid.apply(lambda _: value)


def keep_client_addresses(args):
    if args.type_ == "kubernetes:core/v1:Service":
        args.props["spec"]["externalTrafficPolicy"] = "Local"
        return pulumi.ResourceTransformationResult(args.props, args.opts)


web = AppService(
    "web",
    {
        "image": "web:1",
        "size": later(2),
        "args": later(["--quiet"]),
        "envs": later([{"name": "MODE", "value": "quiet"}]),
        "env_from": [{"secret_ref": {"name": login.metadata.name}}],
        "pod_annotations": {"example.com/login": login.metadata.uid},
        "ports": [{"port": later(8080)}],
        "service_type": "NodePort",
    },
    namespace=namespace,
    opts=pulumi.ResourceOptions(transformations=[keep_client_addresses]),
)
variables = [{"name": "TOKEN", "value": pulumi.Output.secret("hidden-token")}]
sidecar = {"name": "stats", "image": "stats:1", "env": variables, "resources": {"limits": {"cpu": 1}}}
ServerManager(
    "game",
    {
        "storage": later(config.require("storage")),
        "server": {"on": True, "image": "game:1", "working_dir": "/data", "ports": [{"port": later(7777)}]},
        "pod_template": {"spec": {"containers": [sidecar]}},
    },
    namespace=namespace,
)
pulumi.export("url", web.url)
"""


def test_with_a_template_a_game_runs_where_pod_security_is_restricted(cluster, daemon):
    cluster.patch(
        NAMESPACE, cluster.namespace, metadata={"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    )
    cluster.create(SECRET, "login", stringData={"password": "a long password"})
    cluster.create(
        GAME, "game", spec=game({"run_as_user": 845}, browser=BROWSER | {"host": f"{cluster.namespace}.example.com"})
    )
    until(lambda: "violates PodSecurity" in json.dumps(cluster.get(GAME, "game").get("status")))

    cluster.patch(GAME, "game", spec={"pod_template": {"spec": RESTRICTED}, "common_labels": {"team": "play"}})
    cluster.ready(GAME, "game")

    assert container(cluster.get(POD, "game"))["securityContext"] == CONFINED
    assert [len(cluster.select(api, "team=play")) for api in (POD, SERVICE, CLAIM)] == [2, 2, 1]

    # An edit that Pod Security refuses must not stop the game.
    pods = cluster.pod_uids("team=play")
    cluster.patch(GAME, "game", spec={"pod_template": {"spec": {"containers": [{"name": "a", "image": "a:1"}]}}})
    until(lambda: "violates PodSecurity" in json.dumps(cluster.get(GAME, "game")["status"]))
    assert cluster.pod_uids("team=play") == pods


@pytest.mark.slow
def test_nulls_and_directives_survive_in_a_custom_resource_and_nothing_looks_like_drift(cluster, daemon):
    api, name = KINDS["DSApi"].api, "ds-api-deployment"
    main = {"name": "ds-api", "livenessProbe": None, "startupProbe": {"$patch": "delete"}}
    proxy = {"name": "proxy", "image": "proxy:1", "ports": [{"containerPort": 80}], "resources": {}, "args": []}
    proxy |= {"volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}], "env": [{"name": "A", "value": ""}]}
    pod = {"containers": [proxy, main], "volumes": [{"name": "scratch", "emptyDir": {"sizeLimit": 1000}}]}
    pod |= {"nodeSelector": {}, "hostNetwork": False}
    document = manifest("DSApi", cluster.namespace, changes={"pod_template": {"spec": pod}, "node_port": 0})

    cluster.kubectl("apply", "--server-side", "-f-", stdin=json.dumps(document))
    cluster.ready(api, "app")

    first, second = cluster.get(DEPLOYMENT, name)["spec"]["template"]["spec"]["containers"]
    assert ([key for key in first if key.endswith("Probe")], second["name"]) == (["readinessProbe"], "proxy")
    assert daemon.runs_in(cluster) == 1

    cluster.patch(api, "app", spec={"pod_template": None})
    cluster.ready(api, "app")

    (only,) = cluster.get(DEPLOYMENT, name)["spec"]["template"]["spec"]["containers"]
    assert {"livenessProbe", "startupProbe"} <= only.keys()


def test_the_merge_keys_are_the_api_servers(cluster):
    schemas = json.loads(cluster.kubectl("get", "--raw", "/openapi/v3/api/v1").stdout)["components"]["schemas"]

    fields = [schemas[f"io.k8s.api.core.v1.{name}"]["properties"] for name in ("PodSpec", "Container")]
    keys = {name: field.get("x-kubernetes-patch-merge-key") for each in fields for name, field in each.items()}

    assert {name: key for name, key in keys.items() if key} == MERGE_KEYS | {"ephemeralContainers": "name"}


@pytest.mark.slow
def test_a_program_gives_outputs_for_any_value_and_transforms_a_child(own_cluster, tmp_path):
    project = Project(tmp_path, own_cluster.kubeconfig)
    (project.folder / "__main__.py").write_text(PROGRAM)
    project.pulumi("config", "set-all", f"--plaintext=namespace={own_cluster.namespace}", "--plaintext=storage=2Gi")

    preview = project.pulumi("preview", "--json").stdout
    assert ["stats:1" in preview, "hidden-token" in preview, '"7000' in preview] == [True, False, False]

    project.up()

    login = next(secret for secret in own_cluster.select(SECRET) if secret["metadata"]["name"].startswith("login"))
    deployment, pod = own_cluster.get(DEPLOYMENT, "web"), own_cluster.get(POD, "game")
    assert (deployment["spec"]["replicas"], container(deployment)["args"]) == (2, ["--quiet"])
    assert container(deployment)["envFrom"] == [{"secretRef": {"name": login["metadata"]["name"]}}]
    assert deployment["spec"]["template"]["metadata"]["annotations"]["example.com/login"] == uid(login)
    assert own_cluster.get(SERVICE, "web")["spec"]["externalTrafficPolicy"] == "Local"
    assert project.outputs()["url"] == f"http://web.{own_cluster.namespace}.svc:8080"
    state = project.pulumi("stack", "export").stdout
    (stored,) = (each for each in json.loads(state)["deployment"]["resources"] if each["type"].endswith(":Deployment"))
    assert any(urn.endswith("::login") for urn in stored["dependencies"])
    assert "hidden-token" not in state

    project.pulumi("config", "set", "storage", "1Gi")
    assert "claim game keeps its size 2Gi" in project.up().stdout
    assert uid(own_cluster.get(POD, "game")) == uid(pod)
