from tests.components.gameserver.games import BROWSER, GAME, TCP, UDP, game, node_ports
from tests.support.cluster import container, uid
from tests.support.pulumi_cli import Project
from upkeep.kube.types import CLAIM, POD, SECRET, SERVICE

PROGRAM = """
import pulumi
from upkeep.components import ServerManager

later = pulumi.Output.from_input
server = {"on": True, "image": later("game:1"), "working_dir": "/data", "ports": [{"port": 7777}]}
browser = {"on": True, "password_secret": {"name": "login"}, "host": later("files.test"), "ingress_route": {}}
ServerManager(
    "game",
    {"storage": "1Gi", "server": server, "browser": browser},
    namespace=later("default"),
    settings={"default_domain": "play.test", "browser_middleware": {"middleware": {"name": "auth"}}},
)
"""


def test_a_users_program_can_pass_outputs_and_be_previewed(own_cluster, tmp_path):
    project = Project(tmp_path, own_cluster.kubeconfig)
    (project.folder / "__main__.py").write_text(PROGRAM)

    assert "Host(`files.test`)" in project.pulumi("preview", "--json").stdout


def test_an_edit_replaces_the_pod_and_never_the_claim(own_cluster, tmp_path):
    def up(env, **spec):
        metadata = {"name": "game", "namespace": own_cluster.namespace}
        spec = game({"env": env, "ports": [TCP, UDP]}, retain_storage=True, browser=BROWSER, **spec)
        project.write_apps({"apiVersion": GAME.api_version, "kind": GAME.kind, "metadata": metadata, "spec": spec})
        return project.up().stdout

    project = Project(tmp_path, own_cluster.kubeconfig)
    own_cluster.create(SECRET, "login", stringData={"password": "a long password"})
    up([])
    claim, pod, service = (own_cluster.get(api, "game") for api in (CLAIM, POD, SERVICE))
    project.pulumi("config", "set", "--path", "settings.default_domain", "play.example.com")

    said = up([{"name": "MODE", "value": "hard"}], storage_class="fast")

    assert uid(own_cluster.get(POD, "game")) != uid(pod)
    assert container(own_cluster.get(POD, "game"))["env"] == [{"name": "MODE", "value": "hard"}]
    assert "claim game keeps its storageClassName standard" in said
    address = f"play.example.com:{node_ports(service)['tcp-7777']}"
    assert project.outputs()[f"ServerManager/{own_cluster.namespace}/game"] == {
        "addresses": {"tcp-7777": address, "udp-7777": address},
        "address": address,
        "browserURL": "https://files.example.com",
    }

    project.pulumi("destroy", "--yes", "--skip-preview")

    assert own_cluster.get(POD, "game") is None
    assert uid(own_cluster.get(CLAIM, "game")) == uid(claim)
