"""All five kinds, fed with outputs: of a namespace, a component of our own, a secret, and each other."""

import pulumi
import pulumi_kubernetes as k8s
from components.database import Database

from upkeep.components import AppService, DevcontainerApp, DSApi, Repo, ServerManager

config = pulumi.Config()
# Pulumi adds a random suffix, so this name is known only once the namespace exists.
namespace = k8s.core.v1.Namespace("team").metadata.name
database = Database("jobs", host="postgres.example.com", namespace=namespace)

datasource = {
    "drive_name": "org.postgresql.Driver",
    "url": database.url,
    "username": "scheduler",
    "password": config.require_secret("databasePassword"),
}
scheduler = DSApi(
    "scheduler", {"version": "3.2.2", "replicas": 1, "datasource": datasource, "schema_job": {}}, namespace=namespace
)

charts = Repo("podinfo", {"url": "https://stefanprodan.github.io/podinfo", "mirror": {"namespace": namespace}})

workspace = {
    "image": "buildpack-deps:bookworm",
    "sshPublicKeyList": [config.require("sshKey")],
    "env": [{"name": "CHARTS_URL", "value": charts.mirror_url}],
}
studio = DevcontainerApp("studio", {"statefulset": workspace}, namespace=namespace)

server = {
    "on": True,
    "image": "factoriotools/factorio:stable",
    "working_dir": "/factorio",
    # The image's own user. As root, it kills the game before a large world is saved.
    "run_as_user": 845,
    "ports": [{"port": 34197, "protocol": "UDP"}],
}
# Make the Secret, and then turn this on.
files = {"on": False, "password_secret": {"name": "factorio-files"}}
game = ServerManager("factorio", {"storage": "2Gi", "server": server, "browser": files}, namespace=namespace)

portal = AppService(
    "portal",
    {
        "image": "nginxinc/nginx-unprivileged:1.27",
        "size": 1,
        "hostname": pulumi.Output.concat(namespace, ".example.com"),
        "ports": [{"port": 80, "target_port": 8080}],
        "envs": [
            {"name": "SCHEDULER_URL", "value": scheduler.url},
            {"name": "GAME_ADDRESS", "value": game.addresses["udp-34197"]},
        ],
    },
    namespace=namespace,
    opts=pulumi.ResourceOptions(custom_timeouts=pulumi.CustomTimeouts(create="3m", update="3m")),
)

pulumi.export("namespace", namespace)
pulumi.export("portal", portal.url)
pulumi.export("sshPort", studio.node_ports["ssh"])
