"""How slow work tells its caller what it is doing."""

from collections.abc import Callable

Say = Callable[[str], None]


def silent(text: str) -> None:
    """Discard a line of progress."""
