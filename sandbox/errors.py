"""Failures that a person can act on. Their messages are written to be shown as they are."""


class SetupError(Exception):
    """A program could not be obtained. The message gives the cause and what to install."""


class SandboxError(Exception):
    """The local cluster could not do what was asked."""
