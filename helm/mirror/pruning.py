"""Decides which versions may go."""

from collections.abc import Collection

from upkeep.helm.listing import Listing, Skip
from upkeep.helm.selection import Selection
from upkeep.helm.shrinkage import sudden_loss

Key = tuple[str, str]


def objection(held: Collection[Key], listing: Listing, selection: Selection, confirm: str) -> str | None:
    """Why the mirror must stay as it is for now."""
    token = listing.digest[:12]
    if (loss := sudden_loss(held, listing, selection)) and not confirm.startswith(token):
        return f"nothing was fetched or pruned, because {loss}; if that is intended, run again with --confirm {token}"
    return None


def unwanted(held: Collection[Key], listing: Listing, failed: Collection[Skip]) -> set[Key]:
    """What the upstream dropped or the filters leave out, unless there is any doubt."""
    keep = listing.spoilt(held)
    for chart, entries in listing.charts.items():
        keep.update((chart, entry.version) for entry in entries)
    # With --latest, a version stays until the one that displaces it has arrived.
    for chart in {failure.chart for failure in failed}:
        keep.update((chart, version) for version in listing.offered.get(chart, ()))
    return set(held) - keep
