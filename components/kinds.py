"""Every kind that upkeep keeps."""

from typing import Any

from upkeep.components import appservice, devcontainer, dsapi, gameserver, helmrepo
from upkeep.components.kind import Kind

KINDS: dict[str, Kind[Any]] = {
    kind.api.kind: kind for kind in (appservice.KIND, devcontainer.KIND, gameserver.KIND, dsapi.KIND, helmrepo.KIND)
}
