"""Repeats a request after a transient failure."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from upkeep.helm import limits
from upkeep.helm.errors import HelmError

T = TypeVar("T")


class Retries:
    """Retries whole requests, so that a body that breaks off counts too. Threads may share it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._failures_in_a_row = 0

    def call(self, request: Callable[[], T]) -> T:
        attempt = 0
        while True:
            try:
                result = request()
            except HelmError as error:
                if not error.transient or error.asks_to_stop:
                    raise
                # Against a server that is down, the waits for thousands of versions would add up to hours.
                if attempt == self._count or self._failures_in_a_row >= limits.CONNECTIONS:
                    self._failures_in_a_row += 1
                    raise
                backoff = min(limits.FIRST_BACKOFF_SECONDS * 2**attempt, limits.LAST_BACKOFF_SECONDS)
                time.sleep(max(error.retry_after or 0, backoff * random.uniform(0.9, 1.1)))
                attempt += 1
            else:
                self._failures_in_a_row = 0
                return result
