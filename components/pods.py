"""The parts of a pod spec that several kinds write alike."""

from collections.abc import Iterable
from typing import Any

from upkeep.components.api import Json
from upkeep.components.container import Reference
from upkeep.components.inputs import derive

UPKEEP_IMAGE = "localhost/upkeep:latest"
UPKEEP_USER = 65532
"""The user of upkeep's own image, who has a name there."""


def verbatim(text: Any) -> Any:
    """For an argument or a variable, where the kubelet would expand `$(NAME)` and halve `$$`."""
    return derive(lambda known: known.replace("$", "$$"), text)


def pull_secrets(references: Iterable[Reference]) -> list[Json]:
    return [{"name": name} for name in dict.fromkeys(reference.name for reference in references)]


def confinement() -> Json:
    """The security context of a container that needs no privilege and writes only to its volumes."""
    return {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": True}
