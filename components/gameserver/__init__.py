"""ServerManager: a game server and its world."""

from upkeep.components.api import CLAIM, INGRESS, NODE, POD, SERVICE
from upkeep.components.api import STORAGE_CLASS as STORAGE_CLASS
from upkeep.components.api import Api as Api
from upkeep.components.fields import SERVICE_NAME
from upkeep.components.gameserver.browser import INGRESS_ROUTE
from upkeep.components.gameserver.children import render
from upkeep.components.gameserver.settings import ServerManagerSettings
from upkeep.components.gameserver.spec import ServerManagerSpec
from upkeep.components.gameserver.status import ServerManagerStatus, report
from upkeep.components.gameserver.world import is_retained
from upkeep.components.kind import BuiltIn, Kind
from upkeep.components.rollout import POD_SOURCES as POD_SOURCES

KIND: Kind[ServerManagerSpec] = Kind(
    "server-manager.acooldomain.co/v1alpha1",
    "ServerManager",
    spec=ServerManagerSpec,
    status=ServerManagerStatus,
    owns=(CLAIM, SERVICE, POD, INGRESS, INGRESS_ROUTE),
    reads=(NODE,),
    render=render,
    report=report,
    address="server.address",
    columns={"Address": ".status.server.address", "Browser": ".status.browser.url"},
    settings=ServerManagerSettings,
    _built_in=BuiltIn(
        component="upkeep.components.gameserver.component:ServerManager",
        name_format=SERVICE_NAME,
        keeps_unknown_fields=True,
        old_children=dict.fromkeys((CLAIM, SERVICE, POD)),
        retains_data=is_retained,
    ),
)
