"""Finds the address at which an app is reached."""

from upkeep.kube.documents import dig
from upkeep.kube.types import Json


def balancer_address(service: Json | None) -> str | None:
    entries = dig(service, "status", "loadBalancer", "ingress", default=[])
    return next((entry.get("hostname") or entry.get("ip") for entry in entries), None)


def node_address(node: Json | None) -> str | None:
    """Returns the node's address that is most likely to be reachable from outside."""
    listed = {entry["type"]: entry["address"] for entry in reversed(dig(node, "status", "addresses", default=[]))}
    return next((listed[type_] for type_ in ("ExternalDNS", "ExternalIP", "InternalIP") if type_ in listed), None)


def endpoint(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def service_url(name: str, namespace: str, port: int, balancer: str | None) -> str:
    address = endpoint(balancer or f"{name}.{namespace}.svc", port)
    return f"https://{address.removesuffix(':443')}" if port == 443 else f"http://{address.removesuffix(':80')}"
