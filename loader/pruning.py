"""Marks the objects that hold data, so that Flux and Argo CD leave them when they leave the folder."""

from upkeep.components.core.child import Child
from upkeep.kube.documents import dig, replaced
from upkeep.kube.types import CLAIM, STATEFUL_SET, Json

_FLUX = "kustomize.toolkit.fluxcd.io/prune"
_ARGO = "argocd.argoproj.io/sync-options"
# The first is for a sync, and the second for the deletion of the Application.
_ARGO_OPTIONS = ("Prune", "Delete")
_SNAPSHOTS = "snapshot.storage.k8s.io"


def holds_data(child: Child) -> bool:
    """Tells whether deleting a plain object may lose data."""
    if child.api == STATEFUL_SET and not child.retained:
        return bool(dig(child.manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete")
    is_snapshot = child.api.group == _SNAPSHOTS and not child.api.kind.endswith("Class")
    return child.retained or child.api == CLAIM or is_snapshot


def protected(manifest: Json) -> Json:
    """Returns the manifest with both tools' annotations. What it already says about pruning stays."""
    annotations = dig(manifest, "metadata", "annotations", default={})
    options = [option.strip() for option in annotations.get(_ARGO, "").split(",") if option.strip()]
    chosen = {option.partition("=")[0] for option in options}
    options += [f"{name}=false" for name in _ARGO_OPTIONS if name not in chosen]
    return replaced(manifest, "metadata.annotations", {_FLUX: "disabled"} | annotations | {_ARGO: ",".join(options)})
