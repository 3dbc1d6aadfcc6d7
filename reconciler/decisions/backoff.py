"""Remembers each object's recent failures and repairs, to decide when it may run again."""

import math
import time
from collections import deque
from collections.abc import Callable

from upkeep.kube.backoff import backoff_seconds
from upkeep.reconciler.decisions.errors import ReconcileError

_CONTESTED_REPAIRS = 10
_CONTESTED_WINDOW = 300
_CONTESTED_PAUSE = 30


class Backoff:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failure: tuple[str, ReconcileError] | None = None
        self._failures = 0
        self._not_before = 0.0
        self._repairs: deque[float] = deque(maxlen=_CONTESTED_REPAIRS)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._not_before - self._clock())

    def standing_failure(self, attempt: str) -> ReconcileError | None:
        """Returns the failure of this same attempt, while it is too soon to repeat it."""
        if self._failure and self._failure[0] == attempt and self.seconds_left:
            return self._failure[1]
        return None

    def failed(self, attempt: str, error: ReconcileError) -> None:
        if not self._failure or self._failure[0] != attempt:
            self._failures = 0
        self._failure = attempt, error.with_traceback(None)
        self._failures += 1
        self._not_before = self._clock() + (
            backoff_seconds(self._failures, error.longest_backoff) if error.longest_backoff else math.inf
        )

    def succeeded(self) -> None:
        self._failure, self._not_before = None, 0.0

    def repaired(self) -> None:
        self._repairs.append(self._clock())

    @property
    def repair_pause(self) -> float:
        """Seconds until the next repair. Above zero only while another controller undoes each one."""
        now = self._clock()
        contested = (
            len(self._repairs) == _CONTESTED_REPAIRS and now - self._repairs[0] < _CONTESTED_WINDOW + _CONTESTED_PAUSE
        )
        return max(0.0, self._repairs[-1] + _CONTESTED_PAUSE - now) if contested else 0.0
