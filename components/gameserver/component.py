"""The ServerManager component."""

from __future__ import annotations

from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.addresses import endpoint
from upkeep.components.api import CLAIM, POD, SERVICE
from upkeep.components.component import AppComponent
from upkeep.components.gameserver import KIND, browser
from upkeep.components.gameserver.spec import ServerManagerSpec
from upkeep.components.gameserver.world import Game


class ServerManager(AppComponent[ServerManagerSpec]):
    """A game server: a Pod on a persistent volume, with node ports and an optional file browser."""

    kind = KIND

    claim: k8s.core.v1.PersistentVolumeClaim | None
    service: k8s.core.v1.Service | None
    """None if the spec has no ports."""
    pod: k8s.core.v1.Pod | None
    """None while the server is off."""
    addresses: pulumi.Output[dict[str, str]]
    """Host and node port by the port's name, such as `udp-19132`. Empty while the server is off."""
    browser_url: pulumi.Output[str | None]
    """By host name, else inside the cluster. None while the browser is off."""

    def _expose(self, app: Game) -> dict[str, pulumi.Output[Any]]:
        self.claim = self._find(k8s.core.v1.PersistentVolumeClaim, CLAIM, app.name)
        self.service = self._find(k8s.core.v1.Service, SERVICE, app.name)
        self.pod = self._find(k8s.core.v1.Pod, POD, app.name)

        host = self.pod and (app.settings.default_domain or self.pod.status.apply(_host_ip))
        ports: pulumi.Input[Any] = self.service.spec.ports if self.service else []
        self.addresses = pulumi.Output.all(host, ports).apply(lambda known: _addresses(*known))
        files = app.spec.browser
        self.browser_url = pulumi.Output.all(app.namespace, files.host).apply(
            lambda known: browser.url(files, browser.name(app), *known) if files.is_on else None
        )
        return {"addresses": self.addresses, "browser_url": self.browser_url}


def _host_ip(status: k8s.core.v1.outputs.PodStatus | None) -> str | None:
    return status.host_ip if status else None


def _addresses(host: str | None, ports: list[dict[str, Any]]) -> dict[str, str]:
    # A preview has no node ports yet.
    return {port["name"]: endpoint(host, port["node_port"]) for port in ports if host and port.get("node_port")}
