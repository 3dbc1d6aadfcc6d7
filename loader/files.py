"""Finds the manifests in files, folders and standard input."""

import sys
from collections.abc import Iterator
from pathlib import Path

from upkeep.kube.documents import dig
from upkeep.loader.parsing import MAX_BYTES, Document, parse

_SUFFIXES = {".json", ".yaml", ".yml"}


def manifests_in(path: Path, errors: list[str], warnings: list[str]) -> Iterator[tuple[Path, Document]]:
    """Yields each manifest with its file. What cannot be read is added to `errors`, and an empty file to `warnings`."""
    try:
        inside = sorted(path.iterdir()) if str(path) != "-" and path.is_dir() else None
        # Pulumi's own project and stack files may share the folder.
        visible = [entry for entry in inside or () if not entry.name.startswith((".", "Pulumi."))]
        desired = [
            entry for entry in visible if entry.suffix.lower() in _SUFFIXES or entry.is_dir() or not entry.exists()
        ]
        # It may be a submodule that was not checked out, whose apps would then be deleted.
        errors += [f"{entry}: is empty; fill it or remove it" for entry in desired if _is_empty_folder(entry)]
    except OSError as error:
        errors.append(f"{path}: {error.strerror}")
        return
    for entry in desired:
        yield from manifests_in(entry, errors, warnings)
    if inside is None:
        yield from ((path, document) for document in _manifests_of_file(path, errors, warnings))
    # Renaming is a common way to switch a file off, and also a common slip.
    renamed = (entry for entry in visible if entry not in desired and _SUFFIXES & set(map(str.lower, entry.suffixes)))
    warnings += [f"{entry}: is not read, since its name does not end in .yaml, .yml or .json" for entry in renamed]


def documents_in(file: Path, errors: list[str]) -> list[Document]:
    if str(file) == "-":
        return parse(sys.stdin.buffer.read(MAX_BYTES + 1), "<stdin>", errors)
    try:
        with file.open("rb") as stream:
            return parse(stream.read(MAX_BYTES + 1), str(file), errors)
    except OSError as error:
        errors.append(f"{file}: {error.strerror}")
        return []


def _manifests_of_file(file: Path, errors: list[str], warnings: list[str]) -> list[Document]:
    mistakes = len(errors)
    documents = [item for document in documents_in(file, errors) for item in _unlisted(document)]
    if not documents and mistakes == len(errors):
        if file.stem.lower() == "environment":
            errors.append(f"{file}: is empty, which would remove every app that it included; fill it or remove it")
        else:
            warnings.append(f"{file}: holds no manifest")
    return documents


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
