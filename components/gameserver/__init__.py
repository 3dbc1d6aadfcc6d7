"""ServerManager: a game server and its world."""

from upkeep import components
from upkeep.components.api import CLAIM, INGRESS, NODE, POD, SERVICE, STORAGE_CLASS, Api
from upkeep.components.fields import SERVICE_NAME
from upkeep.components.gameserver.browser import INGRESS_ROUTE
from upkeep.components.gameserver.children import children
from upkeep.components.gameserver.settings import ServerManagerSettings
from upkeep.components.gameserver.spec import ServerManagerSpec
from upkeep.components.gameserver.status import ServerManagerStatus, report
from upkeep.components.gameserver.world import is_retained
from upkeep.components.kind import Kind
from upkeep.components.rollout import POD_SOURCES

KIND: Kind[ServerManagerSpec] = Kind(
    api=Api("server-manager.acooldomain.co", "v1alpha1", "ServerManager", "servermanagers"),
    spec=ServerManagerSpec,
    status=ServerManagerStatus,
    child_apis=(CLAIM, SERVICE, POD, INGRESS, INGRESS_ROUTE),
    read_apis=(*POD_SOURCES, NODE, STORAGE_CLASS),
    children=children,
    report=report,
    component=lambda: components.ServerManager,
    address=("server", "address"),
    name_format=SERVICE_NAME,
    columns={"Address": ".status.server.address", "Browser": ".status.browser.url"},
    settings=ServerManagerSettings,
    keeps_unknown_fields=True,
    old_children=dict.fromkeys((CLAIM, SERVICE, POD)),
    retains_data=is_retained,
)
