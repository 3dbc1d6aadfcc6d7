"""DSApi: the API server of Apache DolphinScheduler."""

from upkeep import components
from upkeep.components.api import DEPLOYMENT, JOB, ROLE, ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT, Api
from upkeep.components.dsapi.children import DEPLOYMENT_NAME, SERVICE_NAME, children
from upkeep.components.dsapi.spec import DSApiSpec
from upkeep.components.dsapi.status import DSApiStatus, report, summary
from upkeep.components.fields import OBJECT_NAME
from upkeep.components.kind import Kind
from upkeep.components.rollout import POD_SOURCES

KIND: Kind[DSApiSpec] = Kind(
    api=Api("ds.apache.dolphinscheduler.dev", "v1alpha1", "DSApi", "dsapis"),
    spec=DSApiSpec,
    status=DSApiStatus,
    child_apis=(DEPLOYMENT, SERVICE, SECRET, SERVICE_ACCOUNT, ROLE, ROLE_BINDING, JOB),
    # The server's Role reads ConfigMaps, and the daemon can grant only what it holds itself.
    read_apis=POD_SOURCES,
    children=children,
    report=report,
    component=lambda: components.DSApi,
    address=("url",),
    # No child is named after the object.
    name_format=OBJECT_NAME,
    columns={"Phase": ".status.phase", "URL": ".status.url"},
    old_finalizers=("github.com.apache.dolphinscheduler-operator", "github.com.nobolity.dolphinscheduler-operator"),
    old_children={DEPLOYMENT: DEPLOYMENT_NAME, SERVICE: SERVICE_NAME},
    pause_field="paused",
    summary=summary,
)
