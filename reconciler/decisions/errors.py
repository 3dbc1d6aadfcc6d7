"""Why a pass could not finish. Each type says what the loop does about it."""

from upkeep.components.core.status import Health, State


class StartupError(Exception):
    """The daemon cannot start."""


class ReconcileError(Exception):
    """Passing: reported, and retried with backoff."""

    state = State.RECONCILING
    longest_backoff: float | None = 300

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.health = Health(self.state, reason, message)


class BlockedError(ReconcileError):
    """Someone must act on something that we do not watch, so we look again now and then."""

    state = State.STALLED
    longest_backoff = 15


class RefusedError(ReconcileError):
    """The same input would fail the same way, so it is not retried until it changes."""

    state = State.STALLED
    longest_backoff = None
