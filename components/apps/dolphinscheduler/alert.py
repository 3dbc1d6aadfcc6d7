"""Renders a DSAlert's children."""

from upkeep.components import k8s
from upkeep.components.apps.dolphinscheduler.children import account_of, deployment, prerequisites
from upkeep.components.apps.dolphinscheduler.servers import ALERT
from upkeep.components.apps.dolphinscheduler.spec import DSAlertSpec
from upkeep.components.core.app import App, Desired


def render(app: App[DSAlertSpec]) -> Desired:
    spec = {"selector": ALERT.labels, "ports": [{"port": ALERT.port, "targetPort": ALERT.port, "protocol": "TCP"}]}
    service = k8s.child(app, k8s.SERVICE, ALERT.service, labels={"app": ALERT.service}, spec=spec)
    return Desired([service, *prerequisites(app, ALERT), deployment(app, ALERT, account_of(app, ALERT))])
