"""An AppService's status: its Deployment's, and the address of the app."""

from typing import cast

from upkeep.components.apps.appservice.spec import AppServiceSpec
from upkeep.components.core.app import App, Live
from upkeep.components.core.status import Health, Report, State, Status
from upkeep.components.workloads.addresses import balancer_address, service_url
from upkeep.components.workloads.rollout import deployment_health
from upkeep.kube.documents import dig
from upkeep.kube.types import DEPLOYMENT, HTTP_ROUTE, SERVICE, Json


class AppServiceStatus(Status):
    replicas: int = 0
    """Pods of any version."""
    updated_replicas: int = 0
    """Pods of the current version."""
    ready_replicas: int = 0
    """Pods that pass their readiness probe."""
    available_replicas: int = 0
    """Pods that serve."""
    unavailable_replicas: int = 0
    """Pods still wanted."""
    collision_count: int | None = None
    """As on the Deployment."""
    selector: str | None = None
    """The pods' label selector, for the scale subresource."""
    url: str | None = None
    """By host name, else by load balancer, else inside the cluster."""


def report(app: App[AppServiceSpec], live: Live) -> Report:
    deployment = live.child(DEPLOYMENT, app.name)
    balancer = balancer_address(live.child(SERVICE, app.name))
    own = {
        "selector": f"app={app.name}",
        "url": url(app.spec, app.name, app.namespace, cast(str | None, app.spec.hostname), balancer),
    }
    status = AppServiceStatus.model_validate(dig(deployment, "status", default={}) | own, extra="ignore")
    health = _route_refusal(live.child(HTTP_ROUTE, app.name)) or deployment_health(deployment, live)
    return Report(health, status)


def url(spec: AppServiceSpec, name: str, namespace: str, hostname: str | None, balancer: str | None) -> str | None:
    if hostname and not hostname.startswith("*"):
        if spec.http_route:
            return f"{spec.http_route.scheme}://{hostname}"
        return f"{'https' if spec.ingress and spec.ingress.tls_secret_name else 'http'}://{hostname}"
    return service_url(name, namespace, spec.web_port, balancer) if spec.web_port else None


def _route_refusal(route: Json | None) -> Health | None:
    """Returns Stalled if a Gateway rejects the route. A route with no status yet does not delay readiness."""
    for parent in dig(route, "status", "parents", default=[]):
        for entry in parent.get("conditions", []):
            current = entry.get("observedGeneration") in (None, dig(route, "metadata", "generation"))
            if current and entry["type"] == "Accepted" and entry["status"] == "False":
                cause = entry.get("message") or entry.get("reason")
                message = f"Gateway {parent['parentRef']['name']} refuses the route: {cause}"
                return Health(State.STALLED, "RouteRefused", message)
    return None
