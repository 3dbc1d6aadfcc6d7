"""Why a reconcile could not finish. Each type carries its condition and its retry delay."""

from upkeep.components.core.status import Health, State
from upkeep.components.kinds.checks import KindError
from upkeep.components.schema.model import InvalidSpecError
from upkeep.kube.errors import ApiError, is_too_large


class StartupError(Exception):
    """The daemon cannot start."""


class ReconcileError(Exception):
    """A transient error. It is reported, and retried with backoff."""

    state = State.RECONCILING
    longest_backoff: float | None = 300

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.health = Health(self.state, reason, message)


class BlockedError(ReconcileError):
    """An error that a person must fix. No watch shows the fix, so it is retried often."""

    state = State.STALLED
    longest_backoff = 15


class RefusedError(ReconcileError):
    """An error that the same input would cause again. It is not retried until the input changes."""

    state = State.STALLED
    longest_backoff = None


EXPECTED = (ReconcileError, InvalidSpecError, ApiError)
"""The errors that are no bug in upkeep."""


def as_reconcile_error(error: Exception) -> ReconcileError:
    """Gives any error its condition and retry delay."""
    if isinstance(error, ReconcileError):
        return error
    if isinstance(error, KindError):
        # It may depend on the time, which no watch reports.
        return BlockedError(error.reason, str(error))
    if isinstance(error, InvalidSpecError):
        return RefusedError(error.reason, str(error))
    if isinstance(error, ApiError) and is_too_large(error):
        return RefusedError("InvalidSpec", f"the object is too large to store: {error}")
    if isinstance(error, ApiError):
        return ReconcileError("ApiError", str(error))
    # Its text may quote a secret.
    return ReconcileError("InternalError", f"upkeep raised {type(error).__name__}; the daemon's log has the traceback")
