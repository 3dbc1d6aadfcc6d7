"""Renders a DSApi's children. The names are the original operator's, so a namespace holds one DSApi."""

from dataclasses import replace
from typing import Any

from upkeep.components import k8s
from upkeep.components.apps.dsapi.environment import password_mark, variables
from upkeep.components.apps.dsapi.spec import DeploymentPolicy, DSApiSpec
from upkeep.components.core.app import App, Desired
from upkeep.components.core.child import Child
from upkeep.components.schema.inputs import derive, revealed
from upkeep.components.schema.model import wire
from upkeep.components.workloads.config_hash import roll_annotation
from upkeep.components.workloads.inline_secrets import secret_data
from upkeep.components.workloads.pod_template import job_templated, templated
from upkeep.kube.documents import compact, condition, dig, digest
from upkeep.kube.types import DEPLOYMENT, JOB, ROLE, ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT, Json, Ref

DEPLOYMENT_NAME = "ds-api-deployment"
SERVICE_NAME = "ds-api-service"
PORT = 12345
OWN_SECRET = "ds-api-datasource"

_TEMPLATE = "upkeep.dev/pod"
_ACCOUNT = "ds-service-account"
_ROLE = "ds-role"
_CONTAINER = "ds-api"
_POD_LABELS = {"app": "ds-api"}

Scheduler = App[DSApiSpec]


def render(app: Scheduler) -> Desired:
    return Desired(_children(app))


def _children(app: Scheduler) -> list[Child]:
    spec = app.spec
    access = [_service(app), *_access(app)]
    workload = [*_secret(app, OWN_SECRET), _deployment(app)]
    if spec.schema_job is None:
        return [*access, *workload]

    # The Job has its own Secret, so that pods waiting for the upgrade keep the password that matches their URL.
    name = schema_job_name(spec)
    job = _schema_job(app, name)
    if app.live is None:
        return [*access, *_secret(app, name), job, *workload]

    current = app.live.child(JOB, name)
    upgraded = condition(current, "Complete").get("status") == "True"
    # A running upgrade is not interrupted, no second one starts beside it, and a finished one is not repeated.
    running = [other for other in app.live.children(JOB) if dig(other, "status", "ready")]
    edited = dig(current, "metadata", "annotations", _TEMPLATE) != dig(
        job.manifest, "metadata", "annotations", _TEMPLATE
    )
    made = [*access, *_secret(app, name), replace(job, held=edited and (upgraded or bool(running)))]
    if upgraded:
        return [*made, *workload]
    made += [replace(child, held=True) for child in workload]
    in_use = [Ref.to(JOB, other) for other in running]
    in_use += [
        Ref.to(api, other) for api in (SECRET, SERVICE_ACCOUNT, ROLE_BINDING) for other in app.live.children(api)
    ]
    desired = {child.ref for child in made}
    return made + [Child(ref.api, app.manifest(ref.api, ref.name), held=True) for ref in in_use if ref not in desired]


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
    """Returns the account, role and binding for reading ConfigMaps. The original's DSMaster may have made them."""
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


def _secret(app: Scheduler, name: str) -> list[Child]:
    if not (password := app.spec.datasource.password):
        return []
    return [Child(SECRET, app.manifest(SECRET, name, data=secret_data(password=password)))]


def _deployment(app: Scheduler) -> Child:
    spec, policy = app.spec, app.spec.deployment or DeploymentPolicy()
    logs = k8s.volume("ds-log", persistent_volume_claim={"claimName": spec.log_pvc_name})
    pod = _pod(
        app,
        OWN_SECRET,
        wire(policy.affinity),
        name=_CONTAINER,
        image=derive("{}:{}".format, spec.repository, spec.version),
        ports=[PORT],
        mounts={"/opt/dolphinscheduler/logs": logs.mounted(sub_path_expr="$(POD_NAME)")} if spec.log_pvc_name else {},
        # The JVM may take minutes to start, and no other probe runs until it has.
        startup_probe=_probe("liveness", periodSeconds=3, failureThreshold=200),
        readiness_probe=_probe("readiness", periodSeconds=10),
        liveness_probe=_probe("liveness", periodSeconds=30),
    )

    current = app.live.child(DEPLOYMENT, DEPLOYMENT_NAME) if app.live else None
    template = templated(spec, {"metadata": {"labels": _POD_LABELS}, "spec": pod})
    own = [OWN_SECRET] if spec.datasource.password else []
    annotations = template["metadata"].get("annotations", {}) | roll_annotation(
        template["spec"], app.live, current, own
    )
    if spec.datasource.password:
        annotations["upkeep.dev/datasource"] = password_mark(spec.datasource)
    body = {
        "replicas": spec.replicas,
        "selector": {"matchLabels": _POD_LABELS},
        "template": template | {"metadata": template["metadata"] | compact(annotations=annotations)},
    }
    manifest = app.manifest(
        DEPLOYMENT, DEPLOYMENT_NAME, labels=policy.labels, annotations=policy.annotations, spec=body
    )
    return Child(DEPLOYMENT, manifest, awaited=True)


def _schema_job(app: Scheduler, name: str) -> Child:
    # Rules that keep the API's pods apart would keep the Job off their nodes.
    affinity = compact(nodeAffinity=dig(wire(app.spec.deployment), "affinity", "nodeAffinity"))
    pod = _pod(app, name, affinity, name="schema", image=_tools_image(app.spec), args=["tools/bin/upgrade-schema.sh"])
    pod["restartPolicy"] = "Never"
    plain = {"metadata": {"labels": {"app": "ds-api-schema"}}, "spec": pod}
    template = job_templated(app.spec, plain, _CONTAINER)
    # Jobs that exist have the hash of the pod spec alone.
    annotations = {_TEMPLATE: derive(digest, pod if template is plain else template)}
    spec = {"backoffLimit": 4, "template": template}
    return Child(JOB, app.manifest(JOB, name, annotations=annotations, spec=spec), awaited=True)


def _tools_image(spec: DSApiSpec) -> Any:
    def beside(repository: str) -> str:
        return f"{repository[:-4]}-tools" if repository.endswith("-api") else "apache/dolphinscheduler-tools"

    chosen = spec.schema_job and spec.schema_job.repository
    return derive("{}:{}".format, chosen or derive(beside, spec.repository), spec.version)


def _pod(app: Scheduler, secret: str, affinity: Json | None, /, **fields: Any) -> Json:
    policy = app.spec.deployment or DeploymentPolicy()
    env: list[Any] = [*variables(app.spec, secret), *policy.envs]
    container = k8s.container(image_pull_policy="IfNotPresent", env=env, resources=policy.resources, **fields)
    return k8s.pod_spec(
        container, service_account_name=_account(app), affinity=affinity, tolerations=policy.tolerations
    )


def _probe(group: str, **timing: int) -> Json:
    action = {"path": f"/dolphinscheduler/actuator/health/{group}", "port": PORT}
    return {"httpGet": action, "timeoutSeconds": 5, **timing}
