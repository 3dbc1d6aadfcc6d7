"""Reads an app's live Ingresses and routes: what they lack, and the URL that they serve."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from upkeep.components.core.app import Live
from upkeep.components.core.status import Health, State
from upkeep.components.workloads.addresses import balancer_address, service_url
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import FIELD_MANAGER, HTTP_ROUTE, INGRESS, SECRET, SERVICE, Api, Json, Ref

INGRESS_CLASS = Api(INGRESS.group, "v1", "IngressClass", "ingressclasses", namespaced=False)

_ISSUERS = {"cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme"}


class Notice(NamedTuple):
    """A warning, with the reason of its event."""

    reason: str
    message: str


def missing_references(children: Sequence[tuple[Ref, Json]], live: Live) -> Iterator[Notice]:
    """Yields a warning for each TLS Secret and IngressClass that the children name and the cluster lacks.

    Neither delays readiness: cert-manager makes the Secret only after the Ingress, and a controller may need no class.
    """
    own = {ref for ref, _ in children}
    for ref, manifest in children:
        for name in _tls_secrets(ref.api, manifest):
            if (secret := Ref(SECRET, ref.namespace, name)) not in own and _is_absent(secret, live):
                issued = _ISSUERS & dig(manifest, "metadata", "annotations", default={}).keys()
                lack = "cert-manager has not issued yet" if issued else "does not exist"
                yield Notice("TlsSecretMissing", f"{ref} needs the TLS Secret {name}, which {lack}")
        name = dig(manifest, "spec", "ingressClassName") if ref.api == INGRESS else ""
        is_missing = name and _is_absent(Ref(INGRESS_CLASS, "", name), live)
        if is_missing and not _is_served(live.child(INGRESS, ref.name, ref.namespace)):
            lack = "which does not exist, so no controller may serve it"
            yield Notice("IngressClassMissing", f"{ref} names the IngressClass {name}, {lack}")


def route_refusal(route: Json | None) -> Health | None:
    """Returns Stalled if a Gateway rejects the HTTPRoute. A route with no status yet does not delay readiness."""
    for parent in dig(route, "status", "parents", default=[]):
        for entry in parent.get("conditions", []):
            current = entry.get("observedGeneration") in (None, dig(route, "metadata", "generation"))
            if current and entry["type"] == "Accepted" and entry["status"] == "False":
                cause = entry.get("message") or entry.get("reason")
                message = f"Gateway {parent['parentRef']['name']} refuses the route: {cause}"
                return Health(State.STALLED, "RouteRefused", message)
    return None


def served_url(live: Live) -> str | None:
    """Returns the app's URL by its Ingress, else its HTTPRoute, else its Service. A route does not show its scheme."""
    for ingress in live.children(INGRESS):
        rule = dig(ingress, "spec", "rules", default=[{}])[0]
        if not (host := rule.get("host", "*")).startswith("*"):
            path = dig(rule, "http", "paths", default=[{}])[0].get("path", "")
            return f"{'https' if dig(ingress, 'spec', 'tls') else 'http'}://{host}{'' if path == '/' else path}"
    for route in live.children(HTTP_ROUTE):
        if not (host := dig(route, "spec", "hostnames", default=["*"])[0]).startswith("*"):
            match = dig(route, "spec", "rules", default=[{}])[0].get("matches", [{}])[0]
            path = dig(match, "path", "value", default="")
            return f"http://{host}{'' if path == '/' else path}"
    for service in live.children(SERVICE):
        for port in dig(service, "spec", "ports", default=[]):
            if port["protocol"] == "TCP":
                ref = Ref.to(SERVICE, service)
                return service_url(ref.name, ref.namespace, port["port"], balancer_address(service))
    return None


def _tls_secrets(api: Api, manifest: Json) -> list[str]:
    tls = dig(manifest, "spec", "tls")
    is_traefiks = api.group == "traefik.io" and api.kind.startswith("IngressRoute")
    entries = (tls or []) if api == INGRESS else [tls] if is_traefiks else []
    return list(dict.fromkeys(name for entry in entries if (name := dig(entry, "secretName"))))


def _is_absent(ref: Ref, live: Live) -> bool:
    try:
        return live.lookup(ref.api, ref.name, ref.namespace) is None
    except ApiError as error:
        # A daemon that is limited to namespaces may not read classes.
        if error.code != 403:
            raise
        return False


def _is_served(ingress: Json | None) -> bool:
    """Tells whether a controller has given the Ingress an address. One from before our last edit may be stale."""
    writes = dig(ingress, "metadata", "managedFields", default=[])
    edited = max((write.get("time", "") for write in writes if write.get("manager") == FIELD_MANAGER), default="")
    answers = (write.get("time", "") for write in writes if write.get("subresource") == "status")
    return balancer_address(ingress) is not None and max(answers, default="") >= edited
