"""The error for a repository or a chart that could not be read."""


class HelmError(Exception):
    """A failed read. The message names the cause, and never holds a credential."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that the server asked us to wait."""
