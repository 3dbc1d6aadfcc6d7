"""For a kind whose children follow an input outside the cluster, such as a chart index.

Those children are records: many, plain, and kept by the daemon alone, in stacks of bounded size.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from upkeep.components.core.child import Child
from upkeep.kube.types import Api, Json, Ref

if TYPE_CHECKING:
    from upkeep.components.core.app import App, Live


class SourceError(Exception):
    """The input cannot be had or trusted. Nothing is deleted, and the sync is retried with backoff."""

    def __init__(self, reason: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason, self.retry_after = reason, retry_after


@dataclass(frozen=True)
class Schedule:
    inputs: str
    """A digest of all in the cluster that bears on the result. When it changes, a sync is due."""
    period: float
    """Seconds from the end of one sync to the next, or infinity."""
    requested: bool
    """Whether the stored object asks for a sync now."""
    last_success: str | None
    """When the status says that these inputs were last synced, if the records are all still there."""


@dataclass(frozen=True)
class Records:
    children: list[Child]
    kept: frozenset[Ref]
    """Records to leave as they are, though they are not among the children."""
    summary: Json
    """The kind's own account of them, for its status."""


class Phase(Enum):
    IDLE = auto()
    """No sync since the daemon started: the stored status stands."""
    SYNCING = auto()
    SYNCED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Progress:
    phase: Phase = Phase.IDLE
    since: str | None = None
    inputs: str = ""
    summary: Json = field(default_factory=dict)
    pending: int = 0
    """Records still to be written or removed."""
    refused: Mapping[Ref, str] = field(default_factory=dict)
    """Records that are someone else's or that the server would not take, with the cause."""
    failure: SourceError | None = None


@dataclass(frozen=True)
class Source:
    definitions: Mapping[Api, Callable[[], Json]]
    """The types of record, each with its CRD. An owner's type comes before its dependants'."""
    schedule: Callable[[App[Any], Live], Schedule]
    fetcher: Callable[[App[Any], Live, Any], Callable[[], Any]]
    """Given the last result, returns the slow call that gets the next. It runs on a thread of its own."""
    records: Callable[[App[Any], Any, Mapping[Ref, Json], Callable[[Api], list[Json]]], Records]
    """From a result, the live records, and a way to list a type afresh."""
    record_status: Callable[[Api, Json, bool, str], Json | None]
    """The status to give a live record, if any, by whether it was just written and by the time."""
    origin_label: str
    """Holds the object's name on each record, those that the original operator made included."""
    record_finalizers: Sequence[str]
    """The original operator's, released from inherited records."""
    is_obsolete: Callable[[App[Any], Callable[[Api, str], Json | None]], bool]
    """Whether the object itself is to be deleted, given a way to read others."""
    announcement: Callable[[App[Any]], str]
    """The message of the `Synced` event."""
