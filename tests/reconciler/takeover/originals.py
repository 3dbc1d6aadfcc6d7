"""What the Go operators left in a cluster, written as they wrote it: by create and update, under their own name."""

import json

from tests.support.cluster import Cluster, uid
from upkeep.components.registry import KINDS
from upkeep.kube.documents import compact
from upkeep.kube.types import AUTOSCALER, CLAIM, DEPLOYMENT, INGRESS, POD, SERVICE, SERVICE_ACCOUNT, STATEFUL_SET

APP, DEV, GAME, DS, REPO = (
    KINDS[name].api for name in ("AppService", "DevcontainerApp", "ServerManager", "DSApi", "Repo")
)
MASTER, WORKER, ALERT = (KINDS[name].api for name in ("DSMaster", "DSWorker", "DSAlert"))
DEV_FINALIZER = "devcontainer.devstar.cn/finalizer"
DS_FINALIZERS = ["github.com.apache.dolphinscheduler-operator", "github.com.nobolity.dolphinscheduler-operator"]


def acting_as(cluster, binary):
    """The API server names a Go client's field manager after its user agent."""
    other = Cluster(cluster.kubeconfig, cluster.namespace)
    other.client.transport.user_agent = f"{binary}/v0.0.0 (linux/amd64) kubernetes/$Format"
    return other


def owned_by(owner, **metadata):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"name": owner["metadata"]["name"]}
    return {
        "ownerReferences": [reference | {"uid": uid(owner), "controller": True, "blockOwnerDeletion": True}]
    } | metadata


def workload(labels, container, replicas=1, **pod):
    template = {
        "metadata": {"labels": labels, "creationTimestamp": None},
        "spec": {"containers": [{"resources": {}} | container], **pod},
    }
    return {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}


def app_service(go, name, spec, edited=None, **metadata):
    """`edited` is a later change of the spec that never reached the children."""
    notes = {"spec": json.dumps(spec)} | metadata.pop("annotations", {})
    app = go.create(APP, name, {"annotations": notes, **metadata}, spec=compact(**spec | (edited or {})))
    labels = {"app": name}
    container = {
        "name": name,
        "image": spec["image"],
        "imagePullPolicy": "IfNotPresent",
        "env": spec.get("envs"),
        "resources": spec.get("resources", {}),
        "ports": [{"containerPort": port["targetPort"]} for port in spec["ports"]],
    }
    marks = owned_by(app, labels=labels)
    go.create(DEPLOYMENT, name, marks, spec=workload(labels, container, spec["size"]) | {"strategy": {}})
    go.create(SERVICE, name, marks, spec={"type": "NodePort", "selector": labels, "ports": spec["ports"]})
    if host := spec.get("hostname"):
        backend = {"service": {"name": name, "port": {"number": spec["ports"][0]["targetPort"]}}}
        rules = [{"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}]
        rewrite = {"annotations": {"nginx.ingress.kubernetes.io/rewrite-target": "/"}}
        go.create(INGRESS, name, marks | rewrite, spec={"rules": rules})


def claim_spec(mode):
    return {"accessModes": [mode], "resources": {"requests": {"storage": "10Gi"}}}


def devcontainer(go, name, spec, mounts, ssh_port=22, **more):
    """Its templates are unknown, so this one shares as few names with ours as it can."""
    app = go.create(DEV, name, {"finalizers": [DEV_FINALIZER]}, spec=spec)
    labels, image = {"box": name}, spec["statefulset"]["image"]
    container = {
        "name": name,
        "image": image,
        "env": [{"name": "OLD", "value": "1"}],
        "livenessProbe": {"exec": {"command": ["true"]}},
        "readinessProbe": {"exec": {"command": ["true"]}},
        "volumeMounts": [{"name": template, "mountPath": path} for template, path in mounts.items()],
    }
    body = workload(labels, container, initContainers=[{"name": "init-root-ssh-dir", "image": image}]) | {
        "serviceName": f"{name}-svc",
        "podManagementPolicy": "OrderedReady",
        "volumeClaimTemplates": [{"metadata": {"name": key}, "spec": claim_spec("ReadWriteOnce")} for key in mounts],
    }
    go.create(STATEFUL_SET, name, owned_by(app), spec=body | more)
    ports = [{"name": "ssh-port", "port": ssh_port, "targetPort": 22}] + [
        {"name": f"extra-{index}", "port": extra["servicePort"], "targetPort": extra["containerPort"]}
        for index, extra in enumerate(spec.get("service", {}).get("extraPorts", []))
    ]
    go.create(SERVICE, name, owned_by(app), spec={"type": "NodePort", "selector": labels, "ports": ports})


def game_server(go, name, spec, **metadata):
    app, server, labels = go.create(GAME, name, metadata, spec=spec), spec["server"], {"server": name}
    go.create(CLAIM, name, owned_by(app), spec=claim_spec("ReadWriteMany"))
    container = {
        "name": "server",
        "image": server["image"],
        "imagePullPolicy": "Always",
        "workingDir": server["working_dir"],
        "ports": [{"containerPort": port["port"], "protocol": port["protocol"]} for port in server["ports"]],
        "volumeMounts": [{"name": "volume", "mountPath": server["working_dir"]}],
        "stdin": True,
        "tty": True,
    }
    pod = {"containers": [container], "volumes": [{"name": "volume", "persistentVolumeClaim": {"claimName": name}}]}
    go.create(POD, name, owned_by(app, labels=labels), spec=pod)
    # It named each port for its protocol, and made them all TCP.
    ports = [
        {"name": f"{port['protocol'].lower()}-{port['port']}", "port": port["port"], "targetPort": port["port"]}
        for port in server["ports"]
    ]
    go.create(SERVICE, name, owned_by(app), spec={"type": "NodePort", "selector": labels, "ports": ports})


def ds_api(go, name, spec):
    app, source, labels = (
        go.create(DS, name, {"finalizers": DS_FINALIZERS}, spec=spec),
        spec["datasource"],
        {"app": "ds-api"},
    )
    values = {
        "REGISTRY_ZOOKEEPER_CONNECT_STRING": spec.get("zookeeper_connect"),
        "SPRING_DATASOURCE_DRIVER_CLASS_NAME": source["drive_name"],
        "SPRING_DATASOURCE_URL": source["url"],
        "SPRING_DATASOURCE_USERNAME": source["username"],
        "SPRING_DATASOURCE_PASSWORD": source["password"],
    }
    container = {
        "name": "ds-api",
        "image": f"{spec['repository']}:{spec['version']}",
        "imagePullPolicy": "IfNotPresent",
        "ports": [{"containerPort": 12345}],
        "env": [compact(name=key, value=value) for key, value in values.items()] + spec["deployment"]["envs"],
    }
    # A DSMaster's, in truth.
    go.create(SERVICE_ACCOUNT, "ds-service-account")
    body = workload(labels, container, spec["replicas"], serviceAccountName="ds-service-account")
    go.create(DEPLOYMENT, "ds-api-deployment", owned_by(app), spec=body)
    service = {"type": "LoadBalancer", "selector": labels, "ports": [{"port": 12345, "targetPort": 12345}]}
    go.create(SERVICE, "ds-api-service", owned_by(app, labels={"app": "ds-api-service"}), spec=service)


def ds_servers(go, spec):
    """A master and a worker with one bare pod each, and an alert server."""
    marks = {"finalizers": DS_FINALIZERS[:1]}
    master = go.create(MASTER, "ds-master", marks, spec=spec | {"hpa": {"min_replicas": 1, "max_replicas": 3}})
    worker = go.create(WORKER, "ds-worker", marks, spec=spec | {"version": "sandbox-unready"})
    alert = go.create(ALERT, "ds-alert", marks, spec=spec)
    go.create(SERVICE_ACCOUNT, "ds-service-account", owned_by(master))
    for app, name in ((master, "ds-master"), (worker, "ds-worker")):
        labels = {"app": name, "ds-version": spec["version"], "service-name": "ds-service"}
        pod = {"containers": [{"name": name, "image": "server:1"}], "subdomain": "ds-service"}
        go.create(POD, f"{name}-podabc123", owned_by(app, labels=labels), spec=pod)
    go.create(POD, "by-hand", {"labels": {"app": "ds-master"}}, spec=pod)
    headless = {"clusterIP": "None", "selector": {"service-name": "ds-service"}}
    go.create(SERVICE, "ds-operator-service", owned_by(master), spec=headless)
    target = {"apiVersion": WORKER.api_version, "kind": WORKER.kind, "name": "ds-worker"}
    go.create(AUTOSCALER, "ds-worker-hpa", owned_by(master), spec={"scaleTargetRef": target, "maxReplicas": 2})
    labels = {"app": "ds-alert"}
    body = workload(labels, {"name": "ds-alert", "image": "server:1"}, serviceAccountName="ds-service-account")
    go.create(DEPLOYMENT, "ds-alert-deployment", owned_by(alert), spec=body)
    go.create(SERVICE, "ds-alert-service", owned_by(alert), spec={"selector": labels, "ports": [{"port": 50052}]})
