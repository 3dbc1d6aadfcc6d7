"""DevcontainerApp: a workspace to log in to over SSH."""

from upkeep.components.api import CLAIM, CONFIG_MAP, NODE, POD, SERVICE, STATEFUL_SET
from upkeep.components.api import STORAGE_CLASS as STORAGE_CLASS
from upkeep.components.api import Api as Api
from upkeep.components.devcontainer.children import render
from upkeep.components.devcontainer.claims import retains_data
from upkeep.components.devcontainer.spec import NAME, DevcontainerAppSpec
from upkeep.components.devcontainer.status import DevcontainerAppStatus, report
from upkeep.components.health import State
from upkeep.components.kind import BuiltIn, Kind
from upkeep.components.rollout import POD_SOURCES as POD_SOURCES

KIND: Kind[DevcontainerAppSpec] = Kind(
    "devcontainer.devstar.cn/v1",
    "DevcontainerApp",
    spec=DevcontainerAppSpec,
    status=DevcontainerAppStatus,
    owns=(STATEFUL_SET, SERVICE, CONFIG_MAP, CLAIM),
    reads=(NODE, POD),
    render=render,
    report=report,
    address="sshCommand",
    columns={"SSH": ".status.sshCommand"},
    _built_in=BuiltIn(
        component="upkeep.components.devcontainer.component:DevcontainerApp",
        name_format=NAME,
        keeps_unknown_fields=True,
        old_finalizers=("devcontainer.devstar.cn/finalizer",),
        old_children=dict.fromkeys((STATEFUL_SET, SERVICE)),
        retains_data=retains_data,
        summary=lambda document, health: {"ready": health.state is State.READY},
    ),
)
