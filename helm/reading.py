"""A chart repository, whether an index over HTTP or an OCI registry."""

import hashlib
import io
from contextlib import AbstractContextManager
from tempfile import TemporaryFile
from typing import BinaryIO, Self
from urllib.parse import urlsplit

from upkeep.helm import limits
from upkeep.helm.browsing import Browse
from upkeep.helm.collecting import Collection
from upkeep.helm.errors import HelmError
from upkeep.helm.listing import Entry, Listing
from upkeep.helm.parsing import parse_index
from upkeep.helm.registry import ARCHIVE, PROVENANCE, Manifest, Registry
from upkeep.helm.selection import Selection
from upkeep.helm.source import Source
from upkeep.helm.transport import urls
from upkeep.helm.transport.fetching import Client, Reply, is_html


class Repository:
    """Reads one repository, and is safe to share between threads. Every failure of the source is a HelmError."""

    def __init__(self, source: Source) -> None:
        self._source = source
        try:
            self._url = urls.without_login(source.url.strip())
            home = urls.origin(self._root(self._url) if self._url.startswith("oci:") else self._url)
        except ValueError:
            raise HelmError("the repository's URL is not a valid http://, https:// or oci:// URL") from None
        self._login = urls.basic(source.username, source.password) or urls.basic(*urls.login_of(source.url))
        self._client = Client(source, home)
        self._registries: dict[str, Registry] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def read(self, selection: Selection, previous: Listing | None = None) -> Listing:
        """Lists the selected charts. Returns `previous`, a listing of the same selection, if nothing has changed."""
        if self._url.startswith("oci:"):
            parts = urlsplit(self._url)
            return Browse(self._registry(self._url), parts.netloc, parts.path.strip("/"), selection).listing(previous)
        try:
            return self._read_index(selection, previous, TemporaryFile())
        except OSError:
            # The temporary folder may be on the full disk that a prune is to free.
            return self._read_index(selection, previous, io.BytesIO())

    def download(self, entry: Entry, out: BinaryIO) -> None:
        """Writes the archive to `out`. The caller checks the digest, and discards the output after an error."""
        request: AbstractContextManager[Reply]
        if entry.url.startswith("oci:"):
            repository, manifest = self._manifest(entry)
            request = self._registry(entry.url).blob(repository, manifest.blobs[ARCHIVE])
        else:
            request = self._get(entry.url)
        with request as reply:
            # Some servers label a .tgz as gzip-encoded. Its digest is still that of the bytes as sent.
            for chunk in reply.content("a chart archive", limits.ARCHIVE_BYTES, decompress=False):
                out.write(chunk)

    def provenance(self, entry: Entry) -> bytes | None:
        if entry.url.startswith("oci:"):
            repository, manifest = self._manifest(entry)
            digest = manifest.blobs.get(PROVENANCE)
            return self._registry(entry.url).small_blob(repository, digest) if digest else None
        path, mark, query = entry.url.partition("?")
        with self._get(f"{path}.prov{mark}{query}") as reply:
            # For a missing file, object stores answer 403 and some sites their front page.
            if reply.status in (403, 404, 410):
                return None
            content = b"".join(reply.chunks(limits.DOCUMENT_BYTES))
        return content if content and not is_html(content) else None

    def _read_index(self, selection: Selection, previous: Listing | None, spool: BinaryIO) -> Listing:
        headers = {"Accept-Encoding": "gzip"}
        if previous and previous.etag:
            headers["If-None-Match"] = previous.etag
        elif previous and previous.last_modified:
            headers["If-Modified-Since"] = previous.last_modified
        digest = hashlib.sha256()
        with spool:
            with self._get(urls.resolve(self._url, "index.yaml"), headers) as reply:
                if previous and reply.status == 304:
                    return previous
                for chunk in reply.content("a chart index", limits.INDEX_BYTES):
                    digest.update(chunk)
                    spool.write(chunk)
            if previous and previous.digest == digest.hexdigest():
                return previous
            collection = Collection(selection, self._url)
            try:
                for chart, entries in parse_index(spool):
                    collection.add(chart, entries)
            except HelmError as error:
                raise reply.error(str(error)) from None
        # Dates have whole seconds, so one from the second of the reply could hide a second change within it.
        modified = reply.header("Last-Modified")
        return collection.listing(
            digest.hexdigest(), reply.header("ETag"), modified if modified != reply.header("Date") else ""
        )

    def _get(self, url: str, headers: dict[str, str] | None = None) -> AbstractContextManager[Reply]:
        return self._client.get(url, headers, self._login_for(url))

    def _login_for(self, url: str) -> str:
        return self._login if urls.origin(url) == self._client.home else ""

    def _root(self, url: str) -> str:
        return f"{'http' if self._source.plain_http else 'https'}://{urlsplit(url).netloc}"

    def _registry(self, url: str) -> Registry:
        """Returns the client for a URL's registry. An HTTP index may name charts in any registry."""
        root = self._root(url)
        return self._registries.setdefault(root, Registry(self._client, root, self._login_for(root)))

    def _manifest(self, entry: Entry) -> tuple[str, Manifest]:
        name, _, digest = urlsplit(entry.url).path.strip("/").partition("@")
        repository, _, tag = name.partition(":")
        manifest = self._registry(entry.url).manifest(repository, digest or tag or entry.version)
        if not manifest.is_chart:
            raise HelmError(f"{urls.shown(entry.url)}: the artifact is not a Helm chart")
        return repository, manifest
