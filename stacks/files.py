"""Finds the manifests in files, folders and standard input."""

import sys
from collections.abc import Iterator
from pathlib import Path

from upkeep.components.documents import dig
from upkeep.stacks.parsing import MAX_BYTES, Document, parse

_SUFFIXES = {".json", ".yaml", ".yml"}


def manifests_in(path: Path, errors: list[str]) -> Iterator[tuple[Path, Document]]:
    """Each manifest with its file. What cannot be read is added to `errors`."""
    try:
        inside = sorted(path.iterdir()) if str(path) != "-" and path.is_dir() else None
        # Pulumi's own project and stack files may share the folder.
        visible = (entry for entry in inside or () if not entry.name.startswith((".", "Pulumi.")))
        wanted = [
            entry for entry in visible if entry.suffix.lower() in _SUFFIXES or entry.is_dir() or not entry.exists()
        ]
        # It may be a submodule that was not checked out, whose apps would then be deleted.
        errors += [f"{entry}: is empty; fill it or remove it" for entry in wanted if _is_empty_folder(entry)]
    except OSError as error:
        errors.append(f"{path}: {error.strerror}")
        return
    for entry in wanted:
        yield from manifests_in(entry, errors)
    if inside is None:
        for document in documents_in(path, errors):
            yield from ((path, item) for item in _unlisted(document))


def documents_in(file: Path, errors: list[str]) -> list[Document]:
    if str(file) == "-":
        return parse(sys.stdin.buffer.read(MAX_BYTES + 1), "<stdin>", errors)
    try:
        with file.open("rb") as stream:
            return parse(stream.read(MAX_BYTES + 1), str(file), errors)
    except OSError as error:
        errors.append(f"{file}: {error.strerror}")
        return []


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _unlisted(document: Document) -> Iterator[Document]:
    data = document.data
    if str(dig(data, "kind")).endswith("List") and isinstance(data.get("items"), list):
        yield from _unlisted(document.part("items"))
    elif isinstance(data, list):
        for index in range(len(data)):
            yield from _unlisted(document.part(index))
    else:
        yield document
