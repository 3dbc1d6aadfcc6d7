"""The fields that bring requests to an AppService."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from upkeep.components.schema.fields import (
    Annotations,
    DnsLabel,
    Format,
    NodePort,
    ObjectName,
    Port,
    PortName,
    PortOrName,
    Protocol,
)
from upkeep.components.schema.model import Model

# Ingress controllers write the path into their rules, some as a regular expression.
_PREFIX = Format(
    r"/|(/\.?[-A-Za-z0-9_~@][-A-Za-z0-9_~@.]*)+/?", "a URL path such as /api, of letters, digits and -_.~@", 1024
)

UrlPath = Annotated[str, _PREFIX, AfterValidator(lambda path: path.rstrip("/") or "/")]


class ServicePort(Model):
    port: Port
    """The Service's port."""
    target_port: PortOrName | None = None
    """The container's port; `port` if absent. A name declares a container port of that name, numbered `port`."""
    node_port: NodePort | None = None
    """Opens the port on every node. If absent and `serviceType` needs one, the cluster picks it and it stays."""
    protocol: Protocol = "TCP"
    """The transport protocol."""
    name: PortName | None = None
    """The port's name. Where there are several ports, `<protocol>-<port>` if absent."""
    app_protocol: str | None = None
    """The application protocol, as on a Service."""


class Ingress(Model):
    class_name: ObjectName | None = None
    """The IngressClass; the cluster's default if absent."""
    tls_secret_name: ObjectName | None = None
    """The Secret with the certificate for all host names. It turns on TLS."""
    annotations: Annotations = {}
    """Annotations for the Ingress."""


class Gateway(Model):
    name: ObjectName
    """The Gateway's name."""
    namespace: DnsLabel | None = None
    """Its namespace, if not the app's."""
    section_name: ObjectName | None = None
    """One listener; all that admit the route if absent."""


class HttpRoute(Model):
    parent_refs: list[Gateway] = Field(min_length=1, max_length=32)
    """The Gateways to attach to."""
    scheme: Literal["http", "https"] = "http"
    """The scheme of `status.url`. TLS itself is the Gateway's business."""
