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


def service_url(name: str, namespace: str, port: int, balancer: str | None, scheme: str | None = None) -> str:
    scheme = scheme or ("https" if port == 443 else "http")
    address = endpoint(balancer or f"{name}.{namespace}.svc", port)
    usual_port = {"http": ":80", "https": ":443"}.get(scheme, "")
    return f"{scheme}://{address.removesuffix(usual_port)}"
