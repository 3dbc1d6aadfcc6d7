"""AppService: a stateless web app."""

from upkeep.components.api import AUTOSCALER, DEPLOYMENT, DISRUPTION_BUDGET, HTTP_ROUTE, INGRESS, SERVICE
from upkeep.components.api import Api as Api
from upkeep.components.appservice.children import render
from upkeep.components.appservice.spec import AppServiceSpec
from upkeep.components.appservice.status import AppServiceStatus, report
from upkeep.components.kind import BuiltIn, Kind
from upkeep.components.rollout import POD_SOURCES as POD_SOURCES

KIND: Kind[AppServiceSpec] = Kind(
    # The doubled domain is the original operator's.
    "app.treesir.pub.treesir.pub/v1alpha1",
    "AppService",
    spec=AppServiceSpec,
    status=AppServiceStatus,
    owns=(DEPLOYMENT, SERVICE, INGRESS, HTTP_ROUTE, AUTOSCALER, DISRUPTION_BUDGET),
    render=render,
    report=report,
    address="url",
    columns={"Available": ".status.availableReplicas", "URL": ".status.url"},
    scale={
        "specReplicasPath": ".spec.size",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".status.selector",
    },
    _built_in=BuiltIn(
        component="upkeep.components.appservice.component:AppService",
        old_children=dict.fromkeys((DEPLOYMENT, SERVICE, INGRESS)),
    ),
)
