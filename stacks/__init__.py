"""The two Pulumi programs: a folder of manifests, and one object."""

from os import PathLike

__all__ = ["deploy"]


def deploy(folder: str | PathLike[str] | None = None) -> None:
    """Declare every app in a folder of manifests, and export their outputs.

    The folder defaults to the stack's `manifests` setting, or else `stacks/<stack name>`.
    """
    from upkeep.stacks.folder import declare_folder

    declare_folder(folder)
