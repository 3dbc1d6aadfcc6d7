"""Finds the passwords and tokens in the URLs of any text."""

import re
from urllib.parse import unquote

from upkeep.components.schema.inputs import MASK

# Kubernetes fills in `$(NAME)`, so that is a reference and no secret.
_PASSWORD = re.compile(
    r"""
    (?P<login>://[^/\s:@]*:) (?!\$\() (?P<password>[^/\s]+) (?=@)
    | (?P<key>[?&;](?:[\w.-]*(?:password|token|secret|signature|api_?key)|sig)=) (?!\$\() (?P<token>[^&;\s"']+)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def passwords_in(text: str) -> list[str]:
    """Returns each one as it is written, and decoded."""
    written = [match["password"] or match["token"] for match in _PASSWORD.finditer(text)]
    return [*written, *map(unquote, written)]


def without_passwords(text: str) -> str:
    return _PASSWORD.sub(lambda match: (match["login"] or match["key"]) + MASK, text)
