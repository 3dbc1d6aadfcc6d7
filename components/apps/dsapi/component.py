"""The DSApi component."""

from __future__ import annotations

from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.apps.dsapi import KIND
from upkeep.components.apps.dsapi.children import DEPLOYMENT_NAME, SERVICE_NAME
from upkeep.components.apps.dsapi.spec import DSApiSpec
from upkeep.components.apps.dsapi.status import url
from upkeep.components.core.app import App
from upkeep.components.program.component import AppComponent, balancer_output
from upkeep.kube.types import DEPLOYMENT, SERVICE


class DSApi(AppComponent[DSApiSpec]):
    """The API server of Apache DolphinScheduler."""

    kind = KIND

    deployment: k8s.apps.v1.Deployment | None
    service: k8s.core.v1.Service | None
    url: pulumi.Output[str]
    """The web interface: by load balancer, else inside the cluster."""

    def _expose(self, app: App[DSApiSpec]) -> dict[str, pulumi.Output[Any]]:
        self.deployment = self._find(k8s.apps.v1.Deployment, DEPLOYMENT, DEPLOYMENT_NAME)
        self.service = self._find(k8s.core.v1.Service, SERVICE, SERVICE_NAME)
        balancer = balancer_output(self.service if app.spec.node_port <= 0 else None)
        self.url = pulumi.Output.all(app.namespace, balancer).apply(lambda known: url(*known))
        return {"url": self.url}
