"""The user's own Pulumi backend, as `--backend` names it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from upkeep.components.operator.spec import SECRET_PARAMETER
from upkeep.kube.documents import digest

_SCHEMES = ("file", "s3", "gs", "azblob", "postgres", "https", "http")
_SETTINGS = (
    "PULUMI_ACCESS_TOKEN",
    "PULUMI_DEFAULT_ORGANIZATION",
    "PULUMI_DIY_BACKEND_",
    "PULUMI_SELF_MANAGED_STATE_",
)
_USER_INFO = re.compile(r"(?<=://)[^/?#]*@")


class BackendError(ValueError):
    """A URL that names no backend. The message never repeats it, as it may hold a password."""


@dataclass(frozen=True)
class Backend:
    url: str = field(repr=False)
    environment: Mapping[str, str] = field(repr=False)
    """The daemon's variables that tell Pulumi how to use it."""

    @classmethod
    def parse(cls, url: str, environment: Mapping[str, str]) -> "Backend":
        scheme, _, rest = url.partition("://")
        if scheme not in _SCHEMES or not rest:
            raise BackendError(f"--backend must be a URL that starts with one of {'://, '.join(_SCHEMES)}://")
        if scheme == "file":
            url = _absolute(rest)
        elif not _has_host(url):
            raise BackendError("--backend has no valid host or bucket; in a password, percent-encode / ? # [ and ]")
        elif scheme.startswith("http") and not environment.get("PULUMI_ACCESS_TOKEN"):
            raise BackendError(f"--backend {scheme}:// needs PULUMI_ACCESS_TOKEN in the daemon's environment")
        return cls(url, {name: value for name, value in environment.items() if name.startswith(_SETTINGS)})

    def __str__(self) -> str:
        return _USER_INFO.sub("", self.url, count=1).partition("?")[0]

    @property
    def digest(self) -> str:
        """Identifies the backend. A new password does not change it."""
        return digest(SECRET_PARAMETER.sub("", _USER_INFO.sub("", self.url, count=1)))[:12]

    def redacted(self, text: str) -> str:
        parts = urlsplit(self.url)
        token = self.environment.get("PULUMI_ACCESS_TOKEN")
        secrets = filter(None, [parts.password, token, *SECRET_PARAMETER.findall(self.url)])
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        # Go may have encoded them anew.
        text = re.sub(r"(?<=://)[^/?#\s]*@", "***@", text)
        return re.sub(r"(?i)([?&][\w-]*(?:password|secret|token|key|sig)[\w-]*=)[^&\s\"]*", r"\1***", text)


def _absolute(rest: str) -> str:
    """Makes the path absolute for workers. A missing folder may be an unmounted volume, so none is created."""
    path, mark, query = rest.partition("?")
    folder = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - Path raises for an unknown user
    if not folder.is_dir():
        raise BackendError(f"--backend names {folder}, which is not a folder; create it first")
    return f"file://{folder}{mark}{query}"


def _has_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and "@" not in parts.path + parts.fragment
    except ValueError:
        return False
