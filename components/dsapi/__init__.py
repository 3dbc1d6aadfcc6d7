"""DSApi: the API server of Apache DolphinScheduler."""

from upkeep.components.api import DEPLOYMENT, JOB, ROLE, ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT
from upkeep.components.api import Api as Api
from upkeep.components.dsapi.children import DEPLOYMENT_NAME, SERVICE_NAME, render
from upkeep.components.dsapi.spec import DSApiSpec
from upkeep.components.dsapi.status import DSApiStatus, report, summary
from upkeep.components.fields import OBJECT_NAME
from upkeep.components.kind import BuiltIn, Kind
from upkeep.components.rollout import POD_SOURCES as POD_SOURCES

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
        component="upkeep.components.dsapi.component:DSApi",
        # No child is named after the object.
        name_format=OBJECT_NAME,
        old_finalizers=("github.com.apache.dolphinscheduler-operator", "github.com.nobolity.dolphinscheduler-operator"),
        old_children={DEPLOYMENT: DEPLOYMENT_NAME, SERVICE: SERVICE_NAME},
        pause_field="paused",
        summary=summary,
    ),
)
