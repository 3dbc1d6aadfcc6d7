"""The inputs of a stack's last run."""

from typing import NamedTuple


class LastApplied(NamedTuple):
    """The inputs of the last run that need not be repeated."""

    fingerprint: str
    sync_request: str
    refusal: str = ""
    """Why the API server found those inputs invalid, if it did."""
