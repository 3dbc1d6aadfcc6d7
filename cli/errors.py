"""How a command ends badly. `main` prints the message, with no traceback."""


class CommandError(Exception):
    """What was asked could not be done."""

    exit_code = 1


class UsageError(CommandError):
    """What was asked makes no sense."""

    exit_code = 2
