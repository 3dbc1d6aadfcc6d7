"""The AppService API. The first six fields are the original operator's."""

from collections.abc import Hashable, Iterable
from typing import Literal

from pydantic import Field

from upkeep.components.schema.container import (
    EnvFromSource,
    EnvVar,
    PodSecurityContext,
    Probe,
    Reference,
    Resources,
    SecurityContext,
    exactly_one_of,
)
from upkeep.components.schema.fields import (
    Annotations,
    Count,
    CountOrPercent,
    DnsLabel,
    Hostname,
    Image,
    NodePort,
    ObjectName,
    Port,
    PortName,
    PortOrName,
    Positive,
    Protocol,
    PullPolicy,
)
from upkeep.components.schema.inputs import Input
from upkeep.components.schema.model import Model, Rule
from upkeep.components.schema.placement import Affinity, SpreadConstraint, Toleration

_HAS_HOST = "has(self.hostname) && self.hostname != ''"


def _distinct(values: Iterable[Hashable]) -> bool:
    listed = list(values)
    return len(listed) == len(set(listed))


class ServicePort(Model):
    port: Port
    """The Service's port."""
    target_port: PortOrName | None = None
    """The container's port; `port` if absent. A name declares a container port of that name, numbered `port`."""
    node_port: NodePort | None = None
    """A fixed node port. If absent, the cluster picks one and it stays."""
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
    """The Secret with the certificate for `hostname`. It turns on TLS."""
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


class Autoscaling(Model):
    min_replicas: Positive = 1
    """The fewest pods."""
    max_replicas: Positive
    """The most pods."""
    target_cpu_utilization_percentage: Positive | None = Field(None, alias="targetCPUUtilizationPercentage")
    """The average CPU use to aim for, of the request. 80 if neither target is given."""
    target_memory_utilization_percentage: Positive | None = None
    """The average memory use to aim for, of the request."""

    rules = (
        Rule(
            "maxReplicas",
            "must be at least minReplicas",
            lambda scaling: scaling.min_replicas <= scaling.max_replicas,
            "self.minReplicas <= self.maxReplicas",
        ),
    )


class DisruptionBudget(Model):
    min_available: CountOrPercent | None = None
    """How many pods must stay up during a drain."""
    max_unavailable: CountOrPercent | None = None
    """How many pods a drain may take down at once."""

    rules = (exactly_one_of(min_available="minAvailable", max_unavailable="maxUnavailable"),)


class AppServiceSpec(Model):
    """A stateless web app: a Deployment, with a Service and a route to it."""

    size: Count
    """The number of pods. `autoscaling` overrides it."""
    image: Input[Image]
    """The container image."""
    resources: Resources | None = None
    """The container's requests and limits."""
    envs: list[EnvVar] = []
    """Environment variables. Of a repeated name, the last wins."""
    ports: list[ServicePort] = Field([], max_length=100)
    """The Service's ports. With none, there is no Service."""
    hostname: Input[Hostname] | None = None
    """Routes this host to the first TCP port, by an Ingress unless `httpRoute` is set."""

    command: list[str] = []
    """Replaces the image's entry point."""
    args: list[str] = []
    """Replaces the image's arguments."""
    env_from: list[EnvFromSource] = []
    """Secrets and ConfigMaps whose keys all become variables."""
    image_pull_policy: PullPolicy = "IfNotPresent"
    """When to pull the image."""
    image_pull_secrets: list[Reference] = []
    """Secrets with registry credentials."""
    service_account_name: ObjectName | None = None
    """An existing ServiceAccount for the pods."""
    security_context: SecurityContext | None = None
    """The container's security context."""
    pod_security_context: PodSecurityContext | None = None
    """The pod's security context."""
    pod_annotations: Annotations = {}
    """Annotations for the pods. Changing one rolls them."""
    readiness_probe: Probe | None = None
    """Decides when a pod gets traffic, and so when the app is Ready."""
    liveness_probe: Probe | None = None
    """Restarts a container that fails it."""
    startup_probe: Probe | None = None
    """Holds the other probes back until it passes."""

    node_selector: dict[str, str] = {}
    """Labels that a node must have."""
    affinity: Affinity | None = None
    """Node and pod affinity."""
    tolerations: list[Toleration] = []
    """Taints that the pods tolerate."""
    topology_spread_constraints: list[SpreadConstraint] = []
    """How to spread the pods. A constraint with no selector counts this app's pods."""

    service_type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "NodePort"
    """The Service's type."""
    service_annotations: Annotations = {}
    """Annotations for the Service."""
    ingress: Ingress | None = None
    """Options for the Ingress."""
    http_route: HttpRoute | None = None
    """Routes `hostname` by a Gateway API HTTPRoute instead of an Ingress."""
    autoscaling: Autoscaling | None = None
    """Hands the number of pods to a HorizontalPodAutoscaler."""
    disruption_budget: DisruptionBudget | None = None
    """Limits voluntary disruptions with a PodDisruptionBudget."""

    @property
    def web_port(self) -> int | None:
        return next((entry.port for entry in self.ports if entry.protocol == "TCP"), None)

    rules = (
        Rule(
            "hostname",
            "needs a TCP port in ports to route to",
            lambda spec: not spec.hostname or spec.web_port,
            f"!({_HAS_HOST}) || has(self.ports) && self.ports.exists(p, p.protocol == 'TCP')",
        ),
        Rule(
            "hostname",
            "is required with ingress or httpRoute",
            lambda spec: spec.hostname or not (spec.ingress or spec.http_route),
            f"{_HAS_HOST} || !(has(self.ingress) || has(self.httpRoute))",
        ),
        Rule(
            "httpRoute",
            "is the alternative to ingress; set only one",
            lambda spec: not (spec.ingress and spec.http_route),
            "!(has(self.ingress) && has(self.httpRoute))",
        ),
        Rule(
            "ports",
            "cannot have a nodePort when serviceType is ClusterIP",
            lambda spec: spec.service_type != "ClusterIP" or not any(p.node_port for p in spec.ports),
            "self.serviceType != 'ClusterIP' || !has(self.ports)"
            " || self.ports.all(p, !has(p.nodePort) || p.nodePort == 0)",
        ),
        Rule(
            "ports",
            "lists the same port and protocol twice",
            lambda spec: _distinct((p.port, p.protocol) for p in spec.ports),
            "!has(self.ports) || self.ports.all(p,"
            " self.ports.exists_one(q, q.port == p.port && q.protocol == p.protocol))",
        ),
        Rule(
            "topologySpreadConstraints",
            "has two constraints with the same topologyKey and whenUnsatisfiable",
            lambda spec: _distinct((c.topology_key, c.when_unsatisfiable) for c in spec.topology_spread_constraints),
        ),
        Rule("ports", "uses one name twice", lambda spec: _distinct(p.name for p in spec.ports if p.name)),
        Rule(
            "ports",
            "uses one targetPort name twice; give the container's port by number",
            lambda spec: _distinct(p.target_port for p in spec.ports if isinstance(p.target_port, str)),
        ),
    )
