"""The callback with which slow work reports its progress."""

from collections.abc import Callable

Say = Callable[[str], None]


def silent(text: str) -> None:
    """Discards a line of progress."""
