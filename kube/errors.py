"""The API server's refusals."""


class ApiError(Exception):
    """The API server's refusal or, with code 0, its absence."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def is_invalid(error: ApiError | str) -> bool:
    """Judged by its words, which are all that Pulumi passes on."""
    text = str(error)
    return (" is invalid: " in text and "already allocated" not in text) or "failed to create typed patch" in text
