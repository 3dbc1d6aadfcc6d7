"""What each namespace holds before our CRDs and daemon come. `arrange_web` fills the namespace `web`."""

from tests.components.dsapi.dsapi_samples import DATASOURCE
from tests.reconciler.takeover import originals
from tests.reconciler.takeover.originals import APP, DEV, DS, GAME, REPO, acting_as
from tests.support.waiting import until
from upkeep.components.apps.helmrepo.names import GROUP, REPO_LABEL, VERSION
from upkeep.kube.types import CLAIM, CONFIG_MAP, DEPLOYMENT, SERVICE

WEB = {
    "size": 2,
    "image": "web:1",
    "resources": {"limits": {"cpu": "500m"}},
    "envs": [
        {"name": "KEPT", "value": "1"},
        {"name": "DROPPED", "value": "2"},
        {"name": "EMPTY"},
        {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "0"}}},
    ],
    "ports": [{"name": "http", "port": 80, "targetPort": 8080}, {"name": "admin", "port": 81, "targetPort": 8081}],
}
DNS = {
    "size": 1,
    "image": "dns:1",
    "hostname": "dns.example.com",
    "ports": [{"port": 53, "targetPort": 53, "protocol": "UDP"}],
}
BOX = {
    "statefulset": {"image": "box:1"},
    "service": {"extraPorts": [{"name": "", "containerPort": 80, "servicePort": 80}]},
}
PORTS = [{"port": 7777, "protocol": "UDP"}, {"port": 8888, "protocol": "TCP"}]
WORLD = {"storage": "10Gi", "server": {"on": True, "image": "game:1", "working_dir": "/data", "ports": PORTS}}
SCHEDULER = {
    "repository": "apache/dolphinscheduler-api",
    "version": "3.2.2",
    "replicas": 1,
    "datasource": DATASOURCE,
    "deployment": {"envs": [{"name": "DROPPED", "value": "1"}]},
}
PAUSED = {"upkeep.dev/paused": "true"}


def arrange_web(case, go):
    originals.app_service(go, "web", WEB | {"hostname": "web.example.com"})
    case.kubectl("set", "env", "deployment/web", "BY_HAND=1")
    last_applied = {"template": {"metadata": {"annotations": {"example.com/stamp": "1"}}}}
    # Another operator, whose binary has the same name.
    go.patch(DEPLOYMENT, "web", metadata={"labels": {"team": "a"}}, spec=last_applied)
    acting_as(case, "tuner").patch(DEPLOYMENT, "web", spec={"minReadySeconds": 1})


def arrange_dns(case, go):
    originals.app_service(go, "dns", DNS, edited={"hostname": None})


def arrange_repeats(case, go):
    go.create(CONFIG_MAP, "settings", data={"level": "1"})
    level = {"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "level"}}}
    envs = [{"name": "A", "value": "1"}, level, {"name": "A", "value": "2"}]
    ports = [port | {"targetPort": 8080} for port in WEB["ports"]]
    originals.app_service(go, "web", WEB | {"size": 1, "envs": envs, "ports": ports})


def arrange_unfit(case, go):
    originals.app_service(go, "web", WEB | {"size": 1, "hostname": "unfit.example.com"}, edited={"ports": None})
    go.create(APP, "bare")
    go.create(GAME, "game", spec={"storage": "", "server": {"on": False, "image": "", "working_dir": ""}})
    go.create(DEV, "box", {"finalizers": [originals.DEV_FINALIZER]}, spec={"statefulset": {"image": ""}})
    go.create(DEV, "bare", {"finalizers": [originals.DEV_FINALIZER]})
    go.create(DS, "ds", {"finalizers": originals.DS_FINALIZERS}, spec={"datasource": {"url": ""}})


def arrange_stranger(case, go):
    originals.app_service(go, "web", WEB | {"size": 0})
    go.patch(SERVICE, "web", metadata={"ownerReferences": None})


def arrange_box(case, go):
    to_delete = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    originals.devcontainer(
        acting_as(case, "gitea"), "box", BOX, {"cache": "/cache", "home": "/data"}, 2222, **to_delete
    )
    until(lambda: [len(claim["metadata"].get("ownerReferences", [])) for claim in case.select(CLAIM)] == [1, 1])


def arrange_game(case, go):
    originals.game_server(go, "game", WORLD)
    originals.game_server(go, "off", WORLD | {"server": WORLD["server"] | {"on": False}})


def arrange_paused(case, go):
    originals.game_server(go, "kept", WORLD, annotations=PAUSED)
    originals.game_server(go, "spent", WORLD, annotations=PAUSED | {"upkeep.dev/delete-volumes": "true"})


def arrange_scheduler(case, go):
    originals.ds_api(go, "ds", SCHEDULER)
    # The original operator ignored a new password in the spec.
    case.kubectl("set", "env", "deployment/ds-api-deployment", "SPRING_DATASOURCE_PASSWORD=by-hand")


def arrange_servers(case, go):
    originals.ds_servers(go, {"version": "3.1.1", "replicas": 1, "datasource": DATASOURCE})


def arrange_leaving(case, go):
    originals.ds_api(go, "ds", SCHEDULER)
    originals.devcontainer(go, "box", BOX, {"home": "/data"})
    until(lambda: case.get(CLAIM, "home-box-0"))
    case.delete(DS, "ds")
    case.delete(DEV, "box")


def arrange_catalog(case, go):
    go.create(REPO, "old", {"annotations": PAUSED}, spec={"url": "https://charts.example.com", "syncPeriod": 0})
    marks = {"labels": {REPO_LABEL: "old"}, "finalizers": [f"{GROUP}/cleanup"]}
    go.create(VERSION, "old-web-1.0.0", marks, spec={"versionName": "1.0.0"})


SCENES = {name.removeprefix("arrange_"): value for name, value in globals().items() if name.startswith("arrange_")}
