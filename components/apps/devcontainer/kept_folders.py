"""Decides which of the container's folders upkeep mounts from the volume."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from upkeep.components.apps.devcontainer.workspace import CONTAINER, Workspace
from upkeep.kube.documents import dig
from upkeep.kube.types import Json

WORKSPACES = "/workspaces"


def kept_folders(workspace: Workspace, claim_mounts: list[Json]) -> dict[str, str]:
    """Returns the name on the volume for the home and for `/workspaces`, by their paths.

    One that is on a lasting volume already is left out, since another mount would hide the files there.
    """
    spec = workspace.spec
    taken = [mount["mountPath"] for mount in claim_mounts] + _paths_of_template(spec.pod_template)
    folders = {}
    if spec.persistent_home or spec.rootless or not _is_within(workspace.home, taken):
        folders[workspace.home] = "home"
    if not _is_within(WORKSPACES, [*taken, *workspace.config.workspace_mounts]):
        folders[WORKSPACES] = "workspaces"
    return folders


def lasting_paths(pod: Json, container: Json) -> list[str]:
    """Returns the paths of a container's mounts, without those whose files end with the pod."""
    passing = [volume.get("name") for volume in _listed(pod, "volumes") if volume.keys() & {"emptyDir", "ephemeral"}]
    mounts = [mount for mount in _listed(container, "volumeMounts") if mount.get("name") not in (None, *passing)]
    return [mount["mountPath"] for mount in mounts if isinstance(mount.get("mountPath"), str)]


def _paths_of_template(pod_template: Json) -> list[str]:
    pod = dig(pod_template, "spec", default={})
    main = next((part for part in _listed(pod, "containers") if part.get("name") == CONTAINER), {})
    return lasting_paths(pod, main)


def _listed(parent: Any, field: str) -> list[Json]:
    """Returns the objects in a list. A malformed `podTemplate` gets its error where it is applied."""
    found = dig(parent, field)
    if not isinstance(found, list):
        return []
    return [entry for entry in found if isinstance(entry, dict)]


def _is_within(path: str, folders: Sequence[str]) -> bool:
    return any(PurePosixPath(path).is_relative_to(folder) for folder in folders)
