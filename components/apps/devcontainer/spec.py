"""The DevcontainerApp API. The original's JSON names are unconfirmed."""

import re
from typing import Annotated

from pydantic import Field

from upkeep.components.schema.container import EnvVar, Reference, Resources, exactly_one_of
from upkeep.components.schema.fields import SERVICE_NAME, Format, Image, NodePort, ObjectName, Port, PortName, Quantity
from upkeep.components.schema.inputs import Input
from upkeep.components.schema.model import Model, Rule
from upkeep.components.schema.workload import WorkloadSpec

# A pod's revision label is the StatefulSet's name and 11 more characters, and must fit in 63.
NAME = Format(SERVICE_NAME.pattern, "at most 52 lower-case letters, digits and '-', starting with a letter", 52)
SSH_PORT_NAME = "ssh"

_DEFAULT_SIZE = "10Gi"
_URL_WITH_CREDENTIALS = "(?i)^https?://[^/]*@"
_SIZE = f"quantity(has({{0}}.storage) ? string({{0}}.storage.size) : '{_DEFAULT_SIZE}')"
_CLASS = "(has({0}.storage) && has({0}.storage.className) ? {0}.storage.className : '')"


class Workload(Model):
    image: Input[Image]
    """The container image. It needs `/bin/sh`, and OpenSSH's server or a package manager."""
    command: list[str] = []
    """Runs beside sshd, and the container restarts when it ends. The image's own entry point never runs."""
    container_port: Port = 22
    """The port that sshd listens on."""
    ssh_public_key_list: list[Input[str]] = []
    """Who may log in, as lines of `authorized_keys`."""
    ssh_public_key_secret_name: ObjectName | None = None
    """A Secret whose every value holds more such lines."""
    git_repository_url: Annotated[str, Format(r"\S*", "a URL with no spaces", 2048)] | None = Field(
        None, alias="gitRepositoryURL"
    )
    """Cloned to `/data/workspace`, unless that holds anything."""
    git_secret_name: ObjectName | None = None
    """A Secret for the clone, with `username` and `password`, or `ssh-privatekey` and optionally `known_hosts`."""
    env: list[EnvVar] = []
    """Environment variables, for SSH sessions too. Of a repeated name, the last wins."""
    resources: Resources | None = None
    """The container's requests and limits."""
    image_pull_secrets: list[Reference] = []
    """Secrets with registry credentials."""

    rules = (
        Rule(
            "gitRepositoryURL",
            "must hold no user name or password, which git would store; put them in the Secret of gitSecretName",
            lambda workload: not re.match(_URL_WITH_CREDENTIALS, workload.git_repository_url or ""),
            f"!has(self.gitRepositoryURL) || !self.gitRepositoryURL.matches('{_URL_WITH_CREDENTIALS}')",
        ),
    )


class ExtraPort(Model):
    name: PortName | None = None
    """The port's name; `port-<servicePort>` if absent."""
    container_port: Port
    """The TCP port in the container."""
    service_port: Port | None = None
    """The Service's port; `containerPort` if absent."""

    @property
    def number(self) -> int:
        return self.service_port or self.container_port

    @property
    def label(self) -> str:
        return self.name or f"port-{self.number}"


class Service(Model):
    node_port: NodePort | None = None
    """A fixed node port for SSH. If absent, the cluster picks one and it stays."""
    service_port: Port = 22
    """The Service's port for SSH."""
    extra_ports: list[ExtraPort] = Field([], max_length=100)
    """More ports to publish, each on a node port of its own."""

    rules = (
        Rule(
            "extraPorts",
            "uses one servicePort twice, or that of SSH",
            lambda service: (
                len({service.service_port, *(port.number for port in service.extra_ports)}) > len(service.extra_ports)
            ),
        ),
        Rule(
            "extraPorts",
            f"uses one name twice, or the name {SSH_PORT_NAME}",
            lambda service: (
                len({SSH_PORT_NAME, *(port.label for port in service.extra_ports)}) > len(service.extra_ports)
            ),
        ),
    )


class Storage(Model):
    size: Quantity = _DEFAULT_SIZE
    """The size of each claim. It can only grow."""
    class_name: ObjectName | None = None
    """The StorageClass; the cluster's default if absent. It cannot change."""
    retain: bool = False
    """Keeps the claims when the object is deleted, for a later one of the same name."""


class DevcontainerAppSpec(WorkloadSpec):
    """A dev container: a persistent workspace with a repository in it, reached over SSH."""

    statefulset: Workload | None = None
    """The container. Required, under this name or as `statefulSet`."""
    stateful_set: Workload | None = None
    service: Service = Field(default_factory=Service)
    """The NodePort Service."""
    storage: Storage = Field(default_factory=Storage)
    """The volume at `/data`."""

    @property
    def workload(self) -> Workload:
        (given,) = filter(None, (self.statefulset, self.stateful_set))
        return given

    # The rules on storage are here, since one on `storage` would not see it added or removed.
    rules = (
        exactly_one_of(statefulset="statefulset", stateful_set="statefulSet"),
        Rule("storage.size", "cannot shrink", cel=f"!{_SIZE.format('self')}.isLessThan({_SIZE.format('oldSelf')})"),
        Rule("storage.className", "cannot change", cel=f"{_CLASS.format('self')} == {_CLASS.format('oldSelf')}"),
    )
