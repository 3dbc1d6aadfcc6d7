"""Loads an environment from files of manifests, reporting every mistake at once."""

import difflib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from upkeep.components.api import NAMESPACE, Json
from upkeep.components.child import Child, Ref
from upkeep.components.documents import compact, dig
from upkeep.components.fields import DNS_LABEL
from upkeep.components.kind import App, Kind
from upkeep.components.kinds import KINDS
from upkeep.components.model import InvalidSpecError, Problem
from upkeep.components.settings import Settings, parse_settings
from upkeep.stacks.parsing import MAX_BYTES, Document, ParseError, parse

_SUFFIXES = {".json", ".yaml", ".yml"}
_TOP_LEVEL = {"apiVersion", "kind", "metadata", "spec", "status"}


class ManifestError(Exception):
    """One line per mistake, each as `file:line: cause`."""


@dataclass(frozen=True)
class Entry:
    kind: Kind[Any]
    app: App[Any]
    children: list[Child]
    document: Json

    @property
    def title(self) -> str:
        return "/".join(filter(None, (self.kind.api.kind, self.app.namespace, self.app.name)))


@dataclass
class Environment:
    apps: list[Entry] = field(default_factory=list)
    namespaces: list[Json] = field(default_factory=list)
    """The metadata of each Namespace to create."""


def load(paths: Sequence[Path], settings: Settings | None = None) -> Environment:
    """Read files, folders and `-` for standard input as one environment."""
    loader = _Loader(settings or {})
    for path in paths:
        loader.add_path(path)
    if loader.errors:
        raise ManifestError("\n".join(loader.errors))
    return loader.environment


def load_settings(file: Path | None) -> Settings:
    try:
        document, *others = (parse(_read(file)) if file else []) or [Document({}, {})]
        if others:
            raise ParseError(others[0].line_of(()), "must hold one document")
        return parse_settings(document.data, KINDS.values())
    except ParseError as error:
        raise ManifestError(f"{file}:{error.line}: {error}") from None
    except OSError as error:
        raise ManifestError(f"{file}: {error.strerror}") from None
    except InvalidSpecError as error:
        lines = (f"{file}:{document.line_of(problem.path)}: {problem}" for problem in error.problems)
        raise ManifestError("\n".join(lines)) from None


class _Loader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.environment = Environment()
        self.errors: list[str] = []
        self._claims: dict[Ref, str] = {}

    def add_path(self, path: Path) -> None:
        found = len(self.environment.apps) + len(self.errors)
        for file in _files(path):
            try:
                for document in parse(_read(file)):
                    self._add_document(file, document)
            except ParseError as error:
                self.errors.append(f"{file}:{error.line}: {error}")
            except OSError as error:
                self.errors.append(f"{file}: {error.strerror}")
        # To Pulumi, an empty folder would be an order to delete everything.
        if path.is_dir() and found == len(self.environment.apps) + len(self.errors):
            self.errors.append(f"{path}: holds no app; to remove all apps, run `pulumi destroy`")

    def _add_document(self, file: Path, document: Document) -> None:
        data = document.data
        if dig(data, "kind") == "List" and isinstance(data.get("items"), list):
            for index in range(len(data["items"])):
                self._add_document(file, document.part("items", index))
            return
        try:
            self._add_object(data, f"{file}:{document.line_of(())}")
        except InvalidSpecError as error:
            title = "/".join(str(part) for part in (dig(data, "kind"), dig(data, "metadata", "name")) if part)
            for problem in error.problems:
                place = f"{file}:{document.line_of(problem.path)}"
                self.errors.append(": ".join(filter(None, (place, title, str(problem)))))

    def _add_object(self, data: Any, place: str) -> None:
        if dig(data, "kind") == NAMESPACE.kind:
            metadata = _namespace(data)
            self._claim([Ref(NAMESPACE, "", metadata["name"])], place)
            self.environment.namespaces.append(metadata)
            return
        kind = _kind_of(data)
        problems = [Problem((key,), "unknown field; does it belong under spec?") for key in data.keys() - _TOP_LEVEL]
        try:
            app = kind.parse(data, self._settings.get(kind.api.kind))
            children = kind.render(app)
        except InvalidSpecError as error:
            problems += error.problems
        if problems:
            raise InvalidSpecError(*problems)
        self._claim([Ref(kind.api, app.namespace, app.name), *(child.ref for child in children)], place)
        self.environment.apps.append(Entry(kind, app, children, data))

    def _claim(self, refs: list[Ref], place: str) -> None:
        for ref in refs:
            if ref in self._claims:
                raise InvalidSpecError(Problem(("metadata", "name"), f"{ref} is already taken by {self._claims[ref]}"))
        self._claims |= dict.fromkeys(refs, place)


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for entry in sorted(path.iterdir()):
        # Pulumi's own project and stack files may share the folder.
        if not entry.name.startswith((".", "Pulumi.")) and (entry.is_dir() or entry.suffix.lower() in _SUFFIXES):
            yield from _files(entry)


def _read(file: Path) -> bytes:
    if str(file) == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def _kind_of(data: Any) -> Kind[Any]:
    name = dig(data, "kind")
    if not isinstance(name, str):
        raise InvalidSpecError(Problem((), "is not a manifest: it needs apiVersion, kind, metadata and spec"))
    if name not in KINDS:
        near = difflib.get_close_matches(name, KINDS, n=1, cutoff=0.8)
        hint = f"did you mean {near[0]}?" if near else f"it reads {', '.join(KINDS)} and Namespace"
        raise InvalidSpecError(Problem(("kind",), f"upkeep does not know this kind; {hint}"))
    if data.get("apiVersion") != KINDS[name].api.api_version:
        raise InvalidSpecError(Problem(("apiVersion",), f"must be {KINDS[name].api.api_version}"))
    return KINDS[name]


def _namespace(data: Json) -> Json:
    metadata = compact(**{key: dig(data, "metadata", key) for key in ("name", "labels", "annotations")})
    if not DNS_LABEL.fits(metadata.get("name")):
        raise InvalidSpecError(Problem(("metadata", "name"), f"must be {DNS_LABEL.meaning}"))
    return metadata
