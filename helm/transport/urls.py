"""Resolves and compares URLs, and strips their secrets for messages."""

import re
from base64 import b64encode
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from urllib3.util import parse_url

Origin = tuple[str, str, int]


def origin(url: str) -> Origin:
    """Returns the scheme, host and port, parsed as the HTTP client parses them. Raises ValueError."""
    parts = parse_url(url)
    if parts.scheme not in ("http", "https", "oci") or not parts.host:
        raise ValueError("not an http://, https:// or oci:// URL")
    return parts.scheme, parts.host, parts.port or (80 if parts.scheme == "http" else 443)


def registry_root(url: str, *, plain_http: bool) -> str:
    """Returns where an oci:// URL's registry answers. `docker.io` itself is only a web site."""
    host = urlsplit(url).netloc
    return f"{'http' if plain_http else 'https'}://{'registry-1.docker.io' if host.lower() == 'docker.io' else host}"


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def shown(url: str) -> str:
    """Returns the URL without its login and query, which often holds a token."""
    return without_login(url).partition("?")[0]


def with_query(url: str, query: str) -> str:
    """Returns the URL with more parameters."""
    if not query:
        return url
    return f"{url}{'&' if '?' in url else '?'}{query.removeprefix('?')}"


def without_query_of(base: str, url: str) -> str:
    """Returns the URL without the parameters that it shares with the base, whose query may be a token."""
    private = parse_qsl(base.partition("?")[2], keep_blank_values=True)
    address, _, query = url.partition("?")
    if not (private and query):
        return url
    kept = [part for part in query.split("&") if set(parse_qsl(part, keep_blank_values=True)).isdisjoint(private)]
    return with_query(address, "&".join(kept))


def is_within(url: str, base: str) -> bool:
    """Tells whether a URL has the base's scheme, host and port, and a path at or below the base's."""
    try:
        if origin(url) != origin(base):
            return False
    except ValueError:
        return False
    steps, wanted = _steps(url), _steps(base)
    return steps[: len(wanted)] == wanted and ".." not in steps


def _steps(url: str) -> list[str]:
    # Some servers take a backslash for a slash, or drop what follows a semicolon.
    return [step for step in re.split(r"[/\\;]", unquote(urlsplit(url).path)) if step]


def login_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return unquote(parts.username or ""), unquote(parts.password or "")


def basic(username: str, password: str) -> str:
    """Returns a Basic Authorization header's value, or an empty string without credentials."""
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode() if username or password else ""


def resolve(base: str, reference: str) -> str:
    """Resolves a chart's URL against the base as a folder. Unlike Helm, sends the base's query to no other host."""
    if urlsplit(reference).netloc:
        return without_login(urljoin(base, reference))
    folder, _, query = base.partition("?")
    resolved = urlsplit(urljoin(folder.rstrip("/") + "/", reference))
    return resolved._replace(query=query or resolved.query, fragment="").geturl()
