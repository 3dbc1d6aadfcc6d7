"""What an OCI manifest says about a chart, and a cache of that between readings."""

import hashlib
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

CONFIG = "application/vnd.cncf.helm.config.v1+json"
ARCHIVE = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
PROVENANCE = "application/vnd.cncf.helm.chart.provenance.v1.prov"
_ARCHIVE_BEFORE_HELM_3_7 = "application/tar+gzip"
DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")


class Blob(NamedTuple):
    digest: str
    size: str = ""
    """In decimal, or empty if the manifest gives none."""


class Manifest(NamedTuple):
    blobs: dict[str, Blob]
    """By media type."""
    created: str = ""
    digest: str = ""
    """Of what the tag names, which may be an image index. Empty if it names nothing."""
    etag: str = ""
    config: str | None = None
    """The config's text, once it has been fetched."""

    @property
    def is_chart(self) -> bool:
        return CONFIG in self.blobs and ARCHIVE in self.blobs


def parse_manifest(document: dict[str, Any]) -> Manifest:
    parts = _descriptors([document.get("config")]) + _descriptors(document.get("layers"))
    blobs = {str(part.get("mediaType")): blob_of(part) for part in parts}
    if _ARCHIVE_BEFORE_HELM_3_7 in blobs:
        blobs.setdefault(ARCHIVE, blobs[_ARCHIVE_BEFORE_HELM_3_7])
    notes = document.get("annotations")
    return Manifest(
        {kind: blobs[kind] for kind in (CONFIG, ARCHIVE, PROVENANCE) if kind in blobs},
        str(notes.get("org.opencontainers.image.created", "")) if isinstance(notes, dict) else "",
    )


def possible_charts(index: dict[str, Any]) -> list[Blob]:
    """Returns the manifests of an image index that may be a chart, the likeliest first."""
    parts = _descriptors(index.get("manifests"))
    declared = [part for part in parts if part.get("artifactType") == CONFIG]
    others = [part for part in parts if not part.get("artifactType")]
    # A chart is the same on every platform, so one platform's manifest tells whether this is a container image.
    plain, for_platforms = ([part for part in others if bool(part.get("platform")) is has] for has in (False, True))
    return list(map(blob_of, declared + plain + for_platforms[:1]))


def blob_of(descriptor: dict[str, Any]) -> Blob:
    return Blob(descriptor["digest"], str(descriptor.get("size", "")))


def _descriptors(value: Any) -> list[dict[str, Any]]:
    parts = value if isinstance(value, list) else []
    return [part for part in parts if isinstance(part, dict) and DIGEST.fullmatch(str(part.get("digest")))]


class ManifestCache:
    """Remembers manifests by URL, since registries count each GET of one against a quota."""

    def __init__(self) -> None:
        self._earlier: dict[str, Manifest] = {}
        self._used: dict[str, Manifest] = {}

    def get(self, url: str) -> Manifest | None:
        key = _key(url)
        if key in self._earlier:
            self._used.setdefault(key, self._earlier[key])
        return self._used.get(key)

    def put(self, url: str, manifest: Manifest) -> None:
        self._used[_key(url)] = manifest

    def keep_all(self) -> None:
        """Keeps the unused manifests too, as after a reading that missed some tags."""
        self._used = self._earlier | self._used

    def dump(self) -> bytes:
        """Returns the manifests that were used since `load`, or nothing."""
        return json.dumps(self._used, sort_keys=True).encode() if self._used else b""

    def load(self, dumped: bytes) -> None:
        """Takes what `dump` returned. Anything else is ignored, since all of it can be fetched again."""
        with suppress(ValueError, TypeError, AttributeError):
            self._earlier = {
                key: Manifest({kind: Blob(*blob) for kind, blob in blobs.items()}, *rest)
                for key, (blobs, *rest) in json.loads(dumped).items()
            }


def _key(url: str) -> str:
    # A hash, because a static server shows a mirror's state to anyone.
    return hashlib.sha256(url.encode()).hexdigest()[:32]
