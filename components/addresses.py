"""Where a person reaches an app."""

from upkeep.components.api import Json
from upkeep.components.documents import dig


def balancer_address(service: Json | None) -> str | None:
    entries = dig(service, "status", "loadBalancer", "ingress", default=[])
    return next((entry.get("hostname") or entry.get("ip") for entry in entries), None)


def bracketed(host: str) -> str:
    """A host as it stands before a port, which an IPv6 address cannot do bare."""
    return f"[{host}]" if ":" in host else host


def service_url(name: str, namespace: str, port: int, balancer: str | None) -> str:
    host = bracketed(balancer) if balancer else f"{name}.{namespace}.svc"
    return {80: f"http://{host}", 443: f"https://{host}"}.get(port, f"http://{host}:{port}")
