"""What each app type is made of.

The names in `__all__` are upkeep's Python API. They load on first use, so that the daemon and the
command line can read a kind without importing Pulumi.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from upkeep.components.appservice.component import AppService
    from upkeep.components.appservice.spec import AppServiceSpec
    from upkeep.components.devcontainer.component import DevcontainerApp
    from upkeep.components.devcontainer.spec import DevcontainerAppSpec
    from upkeep.components.dsapi.component import DSApi
    from upkeep.components.dsapi.spec import DSApiSpec
    from upkeep.components.gameserver.component import ServerManager
    from upkeep.components.gameserver.spec import ServerManagerSpec
    from upkeep.components.helmrepo.component import Repo
    from upkeep.components.helmrepo.spec import RepoSpec
    from upkeep.components.operator.component import Operator
    from upkeep.components.operator.spec import OperatorSpec

__all__ = [
    "AppService",
    "AppServiceSpec",
    "DSApi",
    "DSApiSpec",
    "DevcontainerApp",
    "DevcontainerAppSpec",
    "Operator",
    "OperatorSpec",
    "Repo",
    "RepoSpec",
    "ServerManager",
    "ServerManagerSpec",
]

_MODULES = {
    "AppService": "appservice.component",
    "AppServiceSpec": "appservice.spec",
    "DSApi": "dsapi.component",
    "DSApiSpec": "dsapi.spec",
    "DevcontainerApp": "devcontainer.component",
    "DevcontainerAppSpec": "devcontainer.spec",
    "ServerManager": "gameserver.component",
    "ServerManagerSpec": "gameserver.spec",
    "Repo": "helmrepo.component",
    "RepoSpec": "helmrepo.spec",
    "Operator": "operator.component",
    "OperatorSpec": "operator.spec",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
