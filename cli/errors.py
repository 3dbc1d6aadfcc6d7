"""The errors that end a command. `main` prints the message, with no traceback."""


class CommandError(Exception):
    """The command failed."""

    exit_code = 1


class UsageError(CommandError):
    """The arguments are invalid."""

    exit_code = 2
