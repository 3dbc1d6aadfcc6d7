"""The error for a repository or a chart that could not be read."""

from upkeep.helm import limits


class HelmError(Exception):
    """A failed read. The message names the cause, and never holds a credential."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, transient: bool = False, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that the server asked us to wait."""
        self.transient = transient
        """Whether the same request may succeed in a moment."""
        self.status = status
        """The HTTP status, if that is the cause."""

    @property
    def asks_to_stop(self) -> bool:
        """Tells whether the server asked for a longer wait than a sync makes."""
        return (self.retry_after or 0) > limits.RETRY_WAIT_SECONDS
