"""The few calls of the OCI distribution API that reading charts needs."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlencode, urljoin

from upkeep.helm import limits
from upkeep.helm.errors import HelmError
from upkeep.helm.transport import urls
from upkeep.helm.transport.fetching import Client, Reply

CONFIG = "application/vnd.cncf.helm.config.v1+json"
ARCHIVE = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
PROVENANCE = "application/vnd.cncf.helm.chart.provenance.v1.prov"
_ARCHIVE_BEFORE_HELM_3_7 = "application/tar+gzip"
# Images too: a registry answers 404 for a kind of manifest that was not asked for.
_MANIFESTS = (
    "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json"
)
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_NEXT = re.compile(r"<([^<>]*)>[^,<]*\brel=\"?next\b")
_PARAMETER = re.compile(r'\b(\w+)=(?:"([^"]*)"|([^\s,]*))')


class NoListError(HelmError):
    """The registry has no such list, or denies access to it."""


class Manifest(NamedTuple):
    blobs: dict[str, str]
    """Digests by media type."""
    created: str

    @property
    def is_chart(self) -> bool:
        return CONFIG in self.blobs and ARCHIVE in self.blobs


class Registry:
    def __init__(self, client: Client, root: str, login: str) -> None:
        self._client = client
        self._root = root
        self._login = login
        self._authorizations: dict[str, str] = {}

    def repositories(self) -> list[str]:
        return self._list("", "_catalog", "repositories")

    def tags(self, repository: str) -> list[str]:
        return self._list(repository, f"{repository}/tags/list", "tags")

    def manifest(self, repository: str, reference: str) -> Manifest:
        url = f"{self._root}/v2/{repository}/manifests/{reference.replace('+', '_')}"
        with self._get(repository, url, _MANIFESTS) as reply:
            match document := _object(reply):
                case {"config": dict(config), "layers": list(layers)}:
                    parts = [part for part in (config, *layers) if isinstance(part, dict)]
                case {"schemaVersion": _}:
                    parts = []
                case _:
                    raise reply.error("the reply is not a manifest")
        blobs = {str(part.get("mediaType")): str(part.get("digest")) for part in parts}
        if _ARCHIVE_BEFORE_HELM_3_7 in blobs:
            blobs.setdefault(ARCHIVE, blobs[_ARCHIVE_BEFORE_HELM_3_7])
        notes = document.get("annotations")
        return Manifest(
            {kind: blobs[kind] for kind in (CONFIG, ARCHIVE, PROVENANCE) if _DIGEST.fullmatch(blobs.get(kind, ""))},
            str(notes.get("org.opencontainers.image.created", "")) if isinstance(notes, dict) else "",
        )

    @contextmanager
    def blob(self, repository: str, digest: str) -> Iterator[Reply]:
        with self._get(repository, f"{self._root}/v2/{repository}/blobs/{digest}", "*/*") as reply:
            yield reply

    def small_blob(self, repository: str, digest: str) -> bytes:
        with self.blob(repository, digest) as reply:
            content = b"".join(reply.chunks(limits.DOCUMENT_BYTES))
        if f"sha256:{hashlib.sha256(content).hexdigest()}" != digest:
            raise reply.error("the content does not match its digest")
        return content

    def _list(self, repository: str, path: str, key: str) -> list[str]:
        url = f"{self._root}/v2/{path}?n=1000"
        names: set[str] = set()
        for page in range(limits.PAGES):
            with self._get(repository, url) as reply:
                if page == 0 and reply.status in (401, 403, 404):
                    raise NoListError(str(reply.refusal()))
                found = _object(reply).get(key, False)
            if not (found is None or (isinstance(found, list) and all(isinstance(name, str) for name in found))):
                raise reply.error(f"the reply is not a list of {key}")
            names.update(found or ())
            if len(names) > limits.ENTRIES:
                raise reply.error(f"more than the limit of {limits.ENTRIES} {key}")
            if not (link := _NEXT.search(reply.header("Link"))):
                return sorted(names)
            url = _reference(reply, link[1])
        raise reply.error(f"more than the limit of {limits.PAGES} pages")

    @contextmanager
    def _get(self, repository: str, url: str, accept: str = "application/json") -> Iterator[Reply]:
        """Sends a GET, and retries once after an authentication challenge, which also renews an expired token."""
        headers, own = {"Accept": accept}, self._is_own(url)
        with self._client.get(url, headers, self._authorizations.get(repository, "") if own else "") as reply:
            challenged = reply.status == 401 and own and self._is_own(reply.url)
            if not (challenged and (answer := self._answer(reply, repository))):
                yield reply
                return
        self._authorizations[repository] = answer
        with self._client.get(url, headers, answer) as reply:
            yield reply

    def _is_own(self, url: str) -> bool:
        return urls.origin(url) == urls.origin(self._root)

    def _answer(self, refusal: Reply, repository: str) -> str:
        challenge = refusal.header("WWW-Authenticate")
        if not challenge.lower().startswith("bearer"):
            return self._login
        asked = {key.lower(): quoted or bare for key, quoted, bare in reversed(_PARAMETER.findall(challenge))}
        realm = _reference(refusal, asked.get("realm", ""))
        query = {"scope": f"repository:{repository}:pull" if repository else "registry:catalog:*"}
        query |= {key: asked[key] for key in ("service", "scope") if key in asked}
        with self._client.get(realm + ("&" if "?" in realm else "?") + urlencode(query), None, self._login) as reply:
            if reply.status in (401, 403):
                return ""
            granted = _object(reply)
        if not isinstance(token := granted.get("token") or granted.get("access_token"), str):
            raise reply.error("the reply holds no token")
        return f"Bearer {token}"


def _reference(reply: Reply, reference: str) -> str:
    """Resolves a URL that the registry names, and refuses one that drops TLS."""
    try:
        scheme, _, _ = urls.origin(url := urls.without_login(urljoin(reply.url, reference)))
    except ValueError:
        raise reply.error("the registry names a URL that is not valid") from None
    if scheme not in ("https", urls.origin(reply.url)[0]):
        raise reply.error(f"refusing to go on to {urls.shown(url)}, which lacks TLS")
    return url


def _object(reply: Reply) -> dict[str, Any]:
    if (document := json_object(b"".join(reply.content("a registry's answer", limits.DOCUMENT_BYTES)))) is None:
        raise reply.error("the reply is truncated or not a JSON object")
    return document


def json_object(content: bytes) -> dict[str, Any] | None:
    try:
        document = json.loads(content, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None
