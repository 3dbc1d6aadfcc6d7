"""The delay before a retry."""

import random


def backoff_seconds(failures: int, longest: float, first: float = 1) -> float:
    """Returns a delay that doubles with each failure, with some jitter."""
    return min(first * 2.0 ** min(failures - 1, 16) * random.uniform(1, 1.2), longest)
