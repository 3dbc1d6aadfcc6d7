"""The two Pulumi programs: a folder of manifests, and one object."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from upkeep.components.kinds.kind import Kind

__all__ = ["deploy"]


def deploy(folder: str | PathLike[str] | None = None, *, kinds: Iterable["Kind[Any]"] = ()) -> None:
    """Declares every app in a folder of manifests, and exports their outputs.

    The folder defaults to the stack's `manifests` setting, or else `stacks/<stack name>`. It may hold objects of
    `kinds` too.
    """
    from upkeep.stacks.folder import declare_folder

    declare_folder(folder, kinds)
