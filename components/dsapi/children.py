"""What a DSApi is made of. The names are the original operator's, so a namespace holds one DSApi."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

from upkeep.components.api import DEPLOYMENT, JOB, ROLE, ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT, Json
from upkeep.components.child import Child
from upkeep.components.container import requirements
from upkeep.components.documents import compact, condition, dig, digest
from upkeep.components.dsapi.environment import OWN_SECRET, password_mark, variables
from upkeep.components.dsapi.spec import DeploymentPolicy, DSApiSpec
from upkeep.components.inputs import derive, revealed
from upkeep.components.kind import App, Live
from upkeep.components.model import wire
from upkeep.components.references import roll_annotation

DEPLOYMENT_NAME = "ds-api-deployment"
SERVICE_NAME = "ds-api-service"
PORT = 12345

_ACCOUNT = "ds-service-account"
_ROLE = "ds-role"
_POD_LABELS = {"app": "ds-api"}

Scheduler = App[DSApiSpec]


def children(app: Scheduler, live: Live | None) -> list[Child]:
    made = [_service(app), *_access(app)]
    if app.spec.datasource.password:
        made.append(_secret(app))
    deployment = _deployment(app, live)
    if app.spec.schema_job is None:
        return [*made, deployment]

    job = _schema_job(app, live)
    if live is None:
        return [*made, job, deployment]
    # An upgrade that is under way is neither cut short nor joined by a second.
    running = [
        Child(JOB, app.manifest(JOB, other["metadata"]["name"]), held=True)
        for other in live.children(JOB)
        if other["metadata"]["name"] != job.ref.name and dig(other, "status", "ready")
    ]
    upgraded = condition(live.child(JOB, job.ref.name), "Complete").get("status") == "True"
    return [*made, *running, replace(job, held=bool(running)), replace(deployment, held=not upgraded)]


def schema_job_name(spec: DSApiSpec) -> Any:
    source = spec.datasource
    inputs = [_tools_image(spec), source.drive_name, password_mark(source), wire(source.password_secret)]
    return revealed(derive(lambda known: f"ds-api-schema-{digest(known)[:10]}", inputs))


def _service(app: Scheduler) -> Child:
    node_port = app.spec.node_port if app.spec.node_port > 0 else None
    spec = {
        "type": "NodePort" if node_port else "LoadBalancer",
        "selector": _POD_LABELS,
        "ports": [compact(port=PORT, targetPort=PORT, protocol="TCP", nodePort=node_port)],
    }
    return Child(SERVICE, app.manifest(SERVICE, SERVICE_NAME, labels={"app": SERVICE_NAME}, spec=spec))


def _account(app: Scheduler) -> str:
    return app.spec.service_account or _ACCOUNT


def _access(app: Scheduler) -> list[Child]:
    """The server watches a ConfigMap. The original operator's DSMaster may have made all three already."""
    account = _account(app)
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "watch"]}]
    binding = app.manifest(
        ROLE_BINDING,
        _ROLE if account == _ACCOUNT else f"{_ROLE}-{account}",
        roleRef={"apiGroup": ROLE.group, "kind": ROLE.kind, "name": _ROLE},
        subjects=[{"kind": SERVICE_ACCOUNT.kind, "name": account, "namespace": app.namespace}],
    )
    return [
        Child(SERVICE_ACCOUNT, app.manifest(SERVICE_ACCOUNT, account), shared=True),
        Child(ROLE, app.manifest(ROLE, _ROLE, rules=rules), shared=True),
        Child(ROLE_BINDING, binding, shared=True),
    ]


def _secret(app: Scheduler) -> Child:
    encoded = derive(lambda password: b64encode(password.encode()).decode(), app.spec.datasource.password)
    return Child(SECRET, app.manifest(SECRET, OWN_SECRET.name, data={OWN_SECRET.key: encoded}))


def _deployment(app: Scheduler, live: Live | None) -> Child:
    spec, policy = app.spec, app.spec.deployment or DeploymentPolicy()
    pod = _pod(
        app,
        name="ds-api",
        image=derive("{}:{}".format, spec.repository, spec.version),
        ports=[{"containerPort": PORT, "protocol": "TCP"}],
        # The JVM may take minutes to start, and no other probe runs until it has.
        startupProbe=_probe("liveness", periodSeconds=3, failureThreshold=200),
        readinessProbe=_probe("readiness", periodSeconds=10),
        livenessProbe=_probe("liveness", periodSeconds=30),
    )
    if spec.log_pvc_name:
        pod["volumes"] = [{"name": "ds-log", "persistentVolumeClaim": {"claimName": spec.log_pvc_name}}]
        mount = {"name": "ds-log", "mountPath": "/opt/dolphinscheduler/logs", "subPathExpr": "$(POD_NAME)"}
        pod["containers"][0]["volumeMounts"] = [mount]

    current = live.child(DEPLOYMENT, DEPLOYMENT_NAME) if live else None
    annotations = roll_annotation(pod, live, current, own=[OWN_SECRET.name] if spec.datasource.password else [])
    if spec.datasource.password:
        annotations["upkeep.dev/datasource"] = password_mark(spec.datasource)
    body = {
        "replicas": spec.replicas,
        "selector": {"matchLabels": _POD_LABELS},
        "template": {"metadata": compact(labels=_POD_LABELS, annotations=annotations), "spec": pod},
    }
    manifest = app.manifest(
        DEPLOYMENT, DEPLOYMENT_NAME, labels=policy.labels, annotations=policy.annotations, spec=body
    )
    return Child(DEPLOYMENT, manifest, awaited=True)


def _schema_job(app: Scheduler, live: Live | None) -> Child:
    pod = _pod(app, name="schema", image=_tools_image(app.spec), args=["tools/bin/upgrade-schema.sh"])
    template = {"metadata": {"labels": {"app": "ds-api-schema"}}, "spec": pod | {"restartPolicy": "Never"}}
    manifest = app.manifest(JOB, schema_job_name(app.spec), spec={"backoffLimit": 4, "template": template})
    # A Job cannot be edited. A static stack replaces it; the daemon lets it be.
    return Child(JOB, manifest, live_fields=("spec",) if live else (), awaited=True)


def _tools_image(spec: DSApiSpec) -> Any:
    def beside(repository: str) -> str:
        return f"{repository[:-4]}-tools" if repository.endswith("-api") else "apache/dolphinscheduler-tools"

    chosen = spec.schema_job and spec.schema_job.repository
    return derive("{}:{}".format, chosen or derive(beside, spec.repository), spec.version)


def _pod(app: Scheduler, **container: Any) -> Json:
    policy = app.spec.deployment or DeploymentPolicy()
    shared = compact(imagePullPolicy="IfNotPresent", env=variables(app.spec), resources=requirements(policy.resources))
    return compact(
        serviceAccountName=_account(app),
        containers=[container | shared],
        affinity=wire(policy.affinity),
        tolerations=wire(policy.tolerations),
    )


def _probe(group: str, **timing: int) -> Json:
    action = {"path": f"/dolphinscheduler/actuator/health/{group}", "port": PORT}
    return {"httpGet": action, "timeoutSeconds": 5, **timing}
