"""The four servers of Apache DolphinScheduler: DSApi, DSMaster, DSWorker and DSAlert."""

from dataclasses import replace
from functools import partial
from typing import Any

from upkeep.components.apps.dolphinscheduler import alert, api, stateful, status
from upkeep.components.apps.dolphinscheduler.servers import ALERT, API, MASTER, WORKER, Server
from upkeep.components.apps.dolphinscheduler.spec import DSAlertSpec, DSApiSpec, DSMasterSpec, DSWorkerSpec
from upkeep.components.kinds.kind import BuiltIn, Kind
from upkeep.components.schema.fields import OBJECT_NAME
from upkeep.components.schema.model import Problem
from upkeep.kube.types import (
    AUTOSCALER,
    CLAIM,
    CONFIG_MAP,
    DEPLOYMENT,
    JOB,
    POD,
    ROLE,
    ROLE_BINDING,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    STATEFUL_SET,
)

_VERSION = "ds.apache.dolphinscheduler.dev/v1alpha1"
_OWNED = (SERVICE, SECRET, CONFIG_MAP, SERVICE_ACCOUNT, ROLE, ROLE_BINDING)
_COLUMNS = {"Phase": ".status.phase"}


def _built_in(server: Server, **own: Any) -> BuiltIn:
    shared = BuiltIn(
        component=f"{__name__}.component:{server.kind}",
        # No child is named after the object.
        name_format=OBJECT_NAME,
        old_finalizers=("github.com.apache.dolphinscheduler-operator", "github.com.nobolity.dolphinscheduler-operator"),
        pause_field="paused",
        summary=status.summary,
    )
    return replace(shared, **own)


def _autoscaler_problem(spec: DSMasterSpec) -> Problem | None:
    return Problem(("spec", "hpa"), "needs the daemon, since it scales a DSWorker object") if spec.hpa else None


API_KIND: Kind[DSApiSpec] = Kind(
    _VERSION,
    API.kind,
    spec=DSApiSpec,
    status=status.DSApiStatus,
    owns=(DEPLOYMENT, *_OWNED, JOB),
    render=api.render,
    report=status.api_report,
    address="url",
    columns=_COLUMNS | {"URL": ".status.url"},
    _built_in=_built_in(API, old_children={DEPLOYMENT: API.deployment, SERVICE: API.service}),
)
MASTER_KIND: Kind[DSMasterSpec] = Kind(
    _VERSION,
    MASTER.kind,
    spec=DSMasterSpec,
    status=status.DSMasterStatus,
    owns=(STATEFUL_SET, *_OWNED, CLAIM, POD, AUTOSCALER),
    render=stateful.render_master,
    report=partial(status.stateful_report, MASTER),
    columns=_COLUMNS,
    _built_in=_built_in(
        MASTER,
        old_children={SERVICE: "ds-operator-service", AUTOSCALER: stateful.AUTOSCALER_NAME},
        old_pods=MASTER.labels,
        needs_cluster_role=False,
        needs_daemon=_autoscaler_problem,
    ),
)
WORKER_KIND: Kind[DSWorkerSpec] = Kind(
    _VERSION,
    WORKER.kind,
    spec=DSWorkerSpec,
    status=status.DSWorkerStatus,
    owns=(STATEFUL_SET, *_OWNED, CLAIM, POD),
    render=stateful.render_worker,
    report=partial(status.stateful_report, WORKER),
    columns=_COLUMNS,
    scale={
        "specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".status.selector",
    },
    _built_in=_built_in(
        WORKER,
        old_pods=WORKER.labels,
        needs_cluster_role=False,
        summary=status.worker_summary,
    ),
)
ALERT_KIND: Kind[DSAlertSpec] = Kind(
    _VERSION,
    ALERT.kind,
    spec=DSAlertSpec,
    status=status.DSAlertStatus,
    owns=(DEPLOYMENT, *_OWNED),
    render=alert.render,
    report=status.alert_report,
    columns=_COLUMNS,
    _built_in=_built_in(ALERT, old_children={DEPLOYMENT: ALERT.deployment, SERVICE: ALERT.service}),
)
KINDS: tuple[Kind[Any], ...] = (API_KIND, MASTER_KIND, WORKER_KIND, ALERT_KIND)
