"""Resolving and comparing URLs, and showing them without their secrets."""

from base64 import b64encode
from urllib.parse import unquote, urljoin, urlsplit

from urllib3.util import parse_url

Origin = tuple[str, str, int]


def origin(url: str) -> Origin:
    """Parsed as the HTTP client parses it, so that what we check is what it connects to. Raises ValueError."""
    parts = parse_url(url)
    if parts.scheme not in ("http", "https", "oci") or not parts.host:
        raise ValueError("not an http://, https:// or oci:// URL")
    return parts.scheme, parts.host, parts.port or (80 if parts.scheme == "http" else 443)


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def shown(url: str) -> str:
    """A query often holds a token."""
    return without_login(url).partition("?")[0]


def login_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return unquote(parts.username or ""), unquote(parts.password or "")


def basic(username: str, password: str) -> str:
    """The value of an Authorization header, or nothing if there is nothing to say."""
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode() if username or password else ""


def resolve(base: str, reference: str) -> str:
    """Like Helm, takes the base for a folder and keeps its query. Unlike Helm, keeps it from other hosts."""
    if urlsplit(reference).netloc:
        return without_login(urljoin(base, reference))
    folder, _, query = base.partition("?")
    resolved = urlsplit(urljoin(folder.rstrip("/") + "/", reference))
    return resolved._replace(query=query or resolved.query, fragment="").geturl()
