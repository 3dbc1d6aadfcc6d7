"""Lists the charts in an OCI registry from its tags, manifests and configs."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from upkeep.helm import limits
from upkeep.helm.collecting import Collection
from upkeep.helm.entries import make_entry, timestamp
from upkeep.helm.errors import HelmError
from upkeep.helm.listing import Entry, Listing, Skip
from upkeep.helm.registry import ARCHIVE, CONFIG, Manifest, NoListError, Registry, json_object
from upkeep.helm.selection import Selection
from upkeep.helm.versions import is_strict, order_key

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_REPOSITORY = re.compile(r"[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*")


class _Tag(NamedTuple):
    repository: str
    version: str


class Browse:
    """Reads the charts below `oci://host/path` once."""

    def __init__(self, registry: Registry, host: str, path: str, selection: Selection) -> None:
        self._registry = registry
        self._host = host
        self._path = path
        self._selection = selection
        self._collection = Collection(selection, "")
        self._deadline = time.monotonic() + limits.REGISTRY_SECONDS

    def listing(self, previous: Listing | None) -> Listing:
        tags = self._tags()
        versions = {repository: _versions(names) for repository, names in tags.items()}
        manifests = self._manifests(versions)
        # A tag can move, so only the manifests tell whether anything has changed.
        digest = hashlib.sha256(json.dumps([tags, sorted(manifests.items())]).encode()).hexdigest()
        if previous and previous.digest == digest:
            return previous
        known = {entry.url: entry for entries in (previous.charts.values() if previous else ()) for entry in entries}
        for repository, names in versions.items():
            self._collection.offer(_chart(repository), names)
        for outcome in self._each(lambda tag: self._entry(tag, manifests[tag], known), manifests):
            if isinstance(outcome, Skip):
                self._collection.skip(*outcome)
            else:
                self._collection.keep(outcome)
        return self._collection.listing(digest)

    def _tags(self) -> dict[str, list[str]]:
        """Returns the tags by repository: of the one that the path names, or else of all below it."""
        missing = f"oci://{self._host}/{self._path} has no tags"
        try:
            if self._path and (tags := self._registry.tags(self._path)):
                return {self._path: tags} if self._selection.wants(_chart(self._path)) else {}
        except NoListError as error:
            missing = str(error)
        try:
            below = [name for name in self._registry.repositories() if name.startswith(f"{self._path}/".lstrip("/"))]
        except NoListError as error:
            raise HelmError(f"{missing}; nor is there a catalog to find charts below it: {error}") from None
        if not below:
            raise HelmError(f"{missing}; nor does the catalog list anything below it")
        chosen: dict[str, str] = {}
        for repository in sorted(filter(_REPOSITORY.fullmatch, below), key=lambda name: name.count("/")):
            chart = _chart(repository)
            if self._selection.wants(chart) and chosen.setdefault(chart, repository) != repository:
                self._collection.skip(chart, "", f"{repository} is left out, as {chosen[chart]} has the same name")
        return dict(zip(chosen.values(), self._each(self._registry.tags, chosen.values()), strict=True))

    def _manifests(self, versions: dict[str, list[str]]) -> dict[_Tag, Manifest]:
        """Fetches the selected tags' manifests. A tag that is not a chart does not count towards `latest`."""
        waiting = {repository: list(filter(self._selection.admits, names)) for repository, names in versions.items()}
        lacking = {repository: self._selection.latest or len(names) for repository, names in waiting.items()}
        manifests: dict[_Tag, Manifest] = {}
        while True:
            batch: list[_Tag] = []
            for repository, names in waiting.items():
                batch += [_Tag(repository, name) for name in names[: lacking[repository]]]
                del names[: lacking[repository]]
            if not batch:
                return manifests
            for tag, manifest in zip(batch, self._each(lambda tag: self._registry.manifest(*tag), batch), strict=True):
                manifests[tag] = manifest
                lacking[tag.repository] -= manifest.is_chart

    def _entry(self, tag: _Tag, manifest: Manifest, known: dict[str, Entry]) -> Entry | Skip:
        chart, url = _chart(tag.repository), f"oci://{self._host}/{tag.repository}:{tag.version}"
        if not manifest.is_chart:
            return Skip(chart, tag.version, "the artifact is not a Helm chart")
        digest, created = manifest.blobs[ARCHIVE].removeprefix("sha256:"), timestamp(manifest.created) or ""
        if (entry := known.get(url)) and (entry.digest, entry.created) == (digest, created):
            return entry
        if (config := json_object(self._registry.small_blob(tag.repository, manifest.blobs[CONFIG]))) is None:
            return Skip(chart, tag.version, "the chart's config is not a JSON object")
        try:
            return make_entry(
                chart, config | {"version": tag.version, "urls": [url], "digest": digest, "created": created}, ""
            )
        except ValueError as error:
            return Skip(chart, tag.version, str(error))

    def _each(self, call: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Calls `call` on each item in parallel. After a failure no further request starts."""
        failures: list[HelmError] = []

        def attempt(item: _Item) -> _Result:
            if failures:
                raise failures[0]
            try:
                if time.monotonic() > self._deadline:
                    raise HelmError(f"reading {self._host} took over {limits.REGISTRY_SECONDS:g} s; narrow the filters")
                return call(item)
            except HelmError as error:
                failures.append(error)
                raise

        with ThreadPoolExecutor(limits.CONNECTIONS, "registry") as pool:
            return list(pool.map(attempt, items))


def _chart(repository: str) -> str:
    return repository.rpartition("/")[2]


def _versions(tags: list[str]) -> list[str]:
    """Returns the tags that are versions, highest first. A tag cannot hold `+`, so Helm writes `_`."""
    return sorted(filter(is_strict, {tag.replace("_", "+") for tag in tags}), key=order_key, reverse=True)
