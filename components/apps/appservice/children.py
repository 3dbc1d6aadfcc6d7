"""Renders an AppService's children."""

from upkeep.components import k8s
from upkeep.components.apps.appservice.spec import AppServiceSpec, Autoscaling, Ingress
from upkeep.components.core.app import App, Desired
from upkeep.components.core.child import Child
from upkeep.components.schema.fields import SERVICE_NAME
from upkeep.components.schema.model import InvalidSpecError, Problem, wire
from upkeep.components.workloads.config_hash import roll_annotation
from upkeep.components.workloads.ingress import ingress_spec
from upkeep.kube.documents import compact, dig
from upkeep.kube.types import (
    AUTOSCALER,
    DEPLOYMENT,
    DISRUPTION_BUDGET,
    HTTP_ROUTE,
    INGRESS,
    SERVICE,
    Json,
)

WebApp = App[AppServiceSpec]


def render(app: WebApp) -> Desired:
    spec = app.spec
    made = [_service(app)] if spec.ports else []
    made.append(_deployment(app))
    if spec.hostname:
        made.append(_http_route(app) if spec.http_route else _ingress(app))
    if spec.autoscaling:
        made.append(_autoscaler(app, spec.autoscaling))
    if spec.disruption_budget:
        made.append(_disruption_budget(app))
    return Desired(made)


def _labels(app: WebApp) -> dict[str, str]:
    return {"app": app.name}


def _deployment(app: WebApp) -> Child:
    scaling, pod = app.spec.autoscaling, _pod(app)
    current = app.live.child(DEPLOYMENT, app.name) if app.live else None
    # An autoscaler never scales a Deployment up from zero, so upkeep does.
    at_zero = dig(current, "spec", "replicas") == 0
    annotations = app.spec.pod_annotations | roll_annotation(pod, app.live, current)
    spec = {
        "replicas": scaling.min_replicas if scaling else app.spec.size,
        "selector": {"matchLabels": _labels(app)},
        "template": {
            "metadata": compact(labels=_labels(app), annotations=annotations),
            "spec": pod,
        },
    }
    return Child(
        DEPLOYMENT,
        app.manifest(DEPLOYMENT, labels=_labels(app), spec=spec),
        live_fields=("spec.replicas",) if scaling and not at_zero else (),
        awaited=True,
    )


def _pod(app: WebApp) -> Json:
    spec = app.spec
    container = k8s.container(
        app.name,
        spec.image,
        image_pull_policy=spec.image_pull_policy,
        command=spec.command,
        args=spec.args,
        env=spec.envs,
        env_from=spec.env_from,
        ports=_container_ports(spec),
        resources=spec.resources,
        security_context=spec.security_context,
        readiness_probe=spec.readiness_probe,
        liveness_probe=spec.liveness_probe,
        startup_probe=spec.startup_probe,
    )
    own_pods = {"labelSelector": {"matchLabels": _labels(app)}}
    return k8s.pod_spec(
        container,
        pull_secrets=spec.image_pull_secrets,
        service_account_name=spec.service_account_name,
        security_context=spec.pod_security_context,
        node_selector=spec.node_selector,
        affinity=spec.affinity,
        tolerations=spec.tolerations,
        topology_spread_constraints=[own_pods | wire(rule) for rule in spec.topology_spread_constraints],
    )


def _container_ports(spec: AppServiceSpec) -> list[Json]:
    """Returns the container's ports. Numbered ones are unnamed, as in the original, so a takeover restarts no pod."""
    ports: dict[tuple[int, str], Json] = {}
    for entry in spec.ports:
        target = entry.target_port or entry.port
        number = entry.port if isinstance(target, str) else target
        port = ports.setdefault((number, entry.protocol), {"containerPort": number, "protocol": entry.protocol})
        if isinstance(target, str):
            port["name"] = target
    return list(ports.values())


def _service(app: WebApp) -> Child:
    if not SERVICE_NAME.fits(app.name):
        raise InvalidSpecError(Problem(("metadata", "name"), f"must be {SERVICE_NAME.meaning}"))
    several = len(app.spec.ports) > 1
    ports = [
        compact(
            name=entry.name or (f"{entry.protocol.lower()}-{entry.port}" if several else None),
            port=entry.port,
            protocol=entry.protocol,
            targetPort=entry.target_port or entry.port,
            nodePort=entry.node_port or None,
            appProtocol=entry.app_protocol,
        )
        for entry in app.spec.ports
    ]
    spec = {"type": app.spec.service_type, "selector": _labels(app), "ports": ports}
    annotations = app.spec.service_annotations
    return Child(SERVICE, app.manifest(SERVICE, labels=_labels(app), annotations=annotations, spec=spec))


def _ingress(app: WebApp) -> Child:
    options = app.spec.ingress or Ingress()
    spec = ingress_spec(
        app.spec.hostname,
        app.name,
        app.spec.web_port,
        class_name=options.class_name,
        tls_secret=options.tls_secret_name,
    )
    # The original operator sets this. It rewrites nothing, because the target equals the path.
    annotations = {"nginx.ingress.kubernetes.io/rewrite-target": "/"} | options.annotations
    return Child(INGRESS, app.manifest(INGRESS, labels=_labels(app), annotations=annotations, spec=spec))


def _http_route(app: WebApp) -> Child:
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/"}}],
        "backendRefs": [{"name": app.name, "port": app.spec.web_port}],
    }
    spec = {
        "parentRefs": wire(app.spec.http_route)["parentRefs"],
        "hostnames": [app.spec.hostname],
        "rules": [rule],
    }
    return Child(HTTP_ROUTE, app.manifest(HTTP_ROUTE, labels=_labels(app), spec=spec))


def _autoscaler(app: WebApp, scaling: Autoscaling) -> Child:
    targets = compact(
        cpu=scaling.target_cpu_utilization_percentage, memory=scaling.target_memory_utilization_percentage
    )
    spec = {
        "scaleTargetRef": {"apiVersion": DEPLOYMENT.api_version, "kind": DEPLOYMENT.kind, "name": app.name},
        "minReplicas": scaling.min_replicas,
        "maxReplicas": scaling.max_replicas,
        "metrics": [
            {
                "type": "Resource",
                "resource": {"name": name, "target": {"type": "Utilization", "averageUtilization": percent}},
            }
            for name, percent in (targets or {"cpu": 80}).items()
        ],
    }
    return Child(AUTOSCALER, app.manifest(AUTOSCALER, labels=_labels(app), spec=spec))


def _disruption_budget(app: WebApp) -> Child:
    spec = {"selector": {"matchLabels": _labels(app)}, **wire(app.spec.disruption_budget)}
    return Child(DISRUPTION_BUDGET, app.manifest(DISRUPTION_BUDGET, labels=_labels(app), spec=spec))
