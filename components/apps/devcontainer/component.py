"""The DevcontainerApp component."""

from __future__ import annotations

from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.apps.devcontainer import KIND
from upkeep.components.apps.devcontainer.spec import DevcontainerAppSpec
from upkeep.components.core.app import App
from upkeep.components.program.component import AppComponent
from upkeep.kube.types import SERVICE, STATEFUL_SET


class DevcontainerApp(AppComponent[DevcontainerAppSpec]):
    """A dev container: a persistent workspace with a repository in it, reached over SSH."""

    kind = KIND

    stateful_set: k8s.apps.v1.StatefulSet | None
    service: k8s.core.v1.Service | None
    node_ports: pulumi.Output[dict[str, int]]
    """By the name of the Service's port; that of SSH is `ssh`."""

    def _expose(self, app: App[DevcontainerAppSpec]) -> dict[str, pulumi.Output[Any]]:
        self.stateful_set = self._find(k8s.apps.v1.StatefulSet, STATEFUL_SET, app.name)
        self.service = self._find(k8s.core.v1.Service, SERVICE, app.name)
        self.node_ports = pulumi.Output.from_input(self.service and self.service.spec).apply(_node_ports)
        return {"nodePorts": self.node_ports}


def _node_ports(spec: Any) -> Any:
    ports = {port["name"]: port.get("node_port") for port in spec["ports"]} if spec else {}
    # A preview has no node ports yet.
    return ports if all(ports.values()) else pulumi.UNKNOWN
