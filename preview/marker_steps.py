"""Shows the steps of a claim's marker and patch as what they mean: whether the claim is retained."""

import re
from collections.abc import Iterator, Sequence

from upkeep.kube.documents import dig
from upkeep.kube.types import Json
from upkeep.preview.diff import FieldChange

_MARKER_OR_PATCH = re.compile(r"upkeep:index:\w+\$kubernetes:[\w./]+:(Lease|PersistentVolumeClaimPatch)::")


class Markers:
    def __init__(self, steps: Sequence[Json]) -> None:
        self._urns = {side: {dig(step, side, "urn") for step in steps} for side in ("oldState", "newState")}

    def includes(self, step: Json) -> bool:
        return bool(_MARKER_OR_PATCH.search(step["urn"]))

    def retention_change(self, step: Json) -> Iterator[FieldChange]:
        """Yields a change in whether `pulumi destroy` leaves the resource. Pulumi itself takes that for no change."""
        old, new = (self._is_retained(step.get(side) or {}, side) for side in self._urns)
        if old != new:
            yield FieldChange("retainOnDelete", old, new)

    def _is_retained(self, state: Json, side: str) -> bool:
        patch = state.get("urn", "").replace(":PersistentVolumeClaim::", ":PersistentVolumeClaimPatch::")
        return bool(state.get("retainOnDelete")) and (patch == state["urn"] or patch not in self._urns[side])
