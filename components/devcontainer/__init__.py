"""DevcontainerApp: a workspace to log in to over SSH."""

from upkeep import components
from upkeep.components.api import CLAIM, CONFIG_MAP, NODE, POD, SERVICE, STATEFUL_SET, STORAGE_CLASS, Api
from upkeep.components.devcontainer.children import children
from upkeep.components.devcontainer.claims import retains_data
from upkeep.components.devcontainer.spec import NAME, DevcontainerAppSpec
from upkeep.components.devcontainer.status import DevcontainerAppStatus, report
from upkeep.components.health import State
from upkeep.components.kind import Kind
from upkeep.components.rollout import POD_SOURCES

KIND: Kind[DevcontainerAppSpec] = Kind(
    api=Api("devcontainer.devstar.cn", "v1", "DevcontainerApp", "devcontainerapps"),
    spec=DevcontainerAppSpec,
    status=DevcontainerAppStatus,
    child_apis=(STATEFUL_SET, SERVICE, CONFIG_MAP, CLAIM),
    read_apis=(*POD_SOURCES, NODE, POD, STORAGE_CLASS),
    children=children,
    report=report,
    component=lambda: components.DevcontainerApp,
    address=("sshCommand",),
    name_format=NAME,
    columns={"SSH": ".status.sshCommand"},
    keeps_unknown_fields=True,
    old_finalizers=("devcontainer.devstar.cn/finalizer",),
    old_children=dict.fromkeys((STATEFUL_SET, SERVICE)),
    retains_data=retains_data,
    summary=lambda document, health: {"ready": health.state is State.READY},
)
