"""Addresses for Services of type LoadBalancer."""

from ipaddress import ip_network
from itertools import cycle

from upkeep.sandbox.api import Api, Json

# Reserved for documentation. No traffic flows, so it does no harm that they repeat after 254 Services.
_addresses = cycle(ip_network("203.0.113.0/24").hosts())


def advance(api: Api, service: Json) -> None:
    spec, status = service["spec"], service["status"]
    ours = spec["type"] == "LoadBalancer" and "loadBalancerClass" not in spec
    if ours and not status["loadBalancer"].get("ingress"):
        ingress = [{"ip": str(next(_addresses))}]
        api.set_status("services", service, status | {"loadBalancer": {"ingress": ingress}})
