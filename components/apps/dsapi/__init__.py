"""DSApi: the API server of Apache DolphinScheduler."""

from upkeep.components.apps.dsapi.children import DEPLOYMENT_NAME, SERVICE_NAME, render
from upkeep.components.apps.dsapi.spec import DSApiSpec
from upkeep.components.apps.dsapi.status import DSApiStatus, report, summary
from upkeep.components.kinds.kind import BuiltIn, Kind
from upkeep.components.schema.fields import OBJECT_NAME
from upkeep.kube.types import DEPLOYMENT, JOB, ROLE, ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT

KIND: Kind[DSApiSpec] = Kind(
    "ds.apache.dolphinscheduler.dev/v1alpha1",
    "DSApi",
    spec=DSApiSpec,
    status=DSApiStatus,
    owns=(DEPLOYMENT, SERVICE, SECRET, SERVICE_ACCOUNT, ROLE, ROLE_BINDING, JOB),
    render=render,
    report=report,
    address="url",
    columns={"Phase": ".status.phase", "URL": ".status.url"},
    _built_in=BuiltIn(
        component="upkeep.components.apps.dsapi.component:DSApi",
        # No child is named after the object.
        name_format=OBJECT_NAME,
        old_finalizers=("github.com.apache.dolphinscheduler-operator", "github.com.nobolity.dolphinscheduler-operator"),
        old_children={DEPLOYMENT: DEPLOYMENT_NAME, SERVICE: SERVICE_NAME},
        pause_field="paused",
        summary=summary,
    ),
)
