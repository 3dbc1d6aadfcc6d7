"""AppService: a stateless web app."""

from upkeep import components
from upkeep.components.api import AUTOSCALER, DEPLOYMENT, DISRUPTION_BUDGET, HTTP_ROUTE, INGRESS, SERVICE, Api
from upkeep.components.appservice.children import children
from upkeep.components.appservice.spec import AppServiceSpec
from upkeep.components.appservice.status import AppServiceStatus, report
from upkeep.components.kind import Kind
from upkeep.components.rollout import POD_SOURCES

KIND: Kind[AppServiceSpec] = Kind(
    # The doubled domain is the original operator's.
    api=Api("app.treesir.pub.treesir.pub", "v1alpha1", "AppService", "appservices"),
    spec=AppServiceSpec,
    status=AppServiceStatus,
    child_apis=(DEPLOYMENT, SERVICE, INGRESS, HTTP_ROUTE, AUTOSCALER, DISRUPTION_BUDGET),
    read_apis=POD_SOURCES,
    children=children,
    report=report,
    component=lambda: components.AppService,
    address=("url",),
    columns={"Available": ".status.availableReplicas", "URL": ".status.url"},
    old_children=dict.fromkeys((DEPLOYMENT, SERVICE, INGRESS)),
    scale={
        "specReplicasPath": ".spec.size",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".status.selector",
    },
)
