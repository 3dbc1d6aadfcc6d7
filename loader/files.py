"""Finds the manifests in files, folders and standard input."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from upkeep.components.schema.model import FieldPath
from upkeep.kube.documents import dig
from upkeep.loader.limits import MAX_BYTES, Budget, LimitError
from upkeep.loader.parsing import Document, parse

_SUFFIXES = {".json", ".yaml", ".yml"}


def manifests_in(path: Path, errors: list[str], warnings: list[str], budget: Budget) -> Iterator[tuple[Path, Document]]:
    """Yields each manifest with its file. What cannot be read is added to `errors`, and an empty file to `warnings`."""
    try:
        inside = sorted(path.iterdir()) if str(path) != "-" and path.is_dir() else None
        budget.spend(str(path), values=len(inside or ()))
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
        yield from manifests_in(entry, errors, warnings, budget)
    if inside is None:
        yield from ((path, document) for document in _manifests_of_file(path, errors, warnings, budget))
    # Renaming is a common way to switch a file off, and also a common mistake.
    unread = sorted(set(visible) - set(desired))
    renamed = (entry for entry in unread if _SUFFIXES & set(map(str.lower, entry.suffixes)))
    warnings += [f"{entry}: is not read, since its name does not end in .yaml, .yml or .json" for entry in renamed]


def documents_in(file: Path, errors: list[str]) -> list[Document]:
    """Reads one file, such as the settings, with a budget of its own. Adds each mistake to `errors`."""
    try:
        return _read(file, errors, Budget())
    except LimitError as error:
        errors[:] = [str(error)]
        return []


def _read(file: Path, errors: list[str], budget: Budget) -> list[Document]:
    if str(file) == "-":
        return parse(sys.stdin.buffer.read(MAX_BYTES + 1), "<stdin>", errors, budget)
    try:
        with file.open("rb") as stream:
            return parse(stream.read(MAX_BYTES + 1), str(file), errors, budget)
    except OSError as error:
        errors.append(f"{file}: {error.strerror}")
        return []


def _manifests_of_file(file: Path, errors: list[str], warnings: list[str], budget: Budget) -> list[Document]:
    mistakes = len(errors)
    documents = [whole.part(*path) for whole in _read(file, errors, budget) for path in _manifest_paths(whole.data)]
    if not documents and mistakes == len(errors):
        if file.stem.lower() == "environment":
            errors.append(f"{file}: is empty, which would remove every app that it included; fill it or remove it")
        else:
            warnings.append(f"{file}: holds no manifest")
    return documents


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _manifest_paths(data: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """Yields the path of each manifest in a document, which may be a `List` or an array."""
    if str(dig(data, "kind")).endswith("List") and isinstance(data.get("items"), list):
        yield from _manifest_paths(data["items"], (*path, "items"))
    elif isinstance(data, list):
        for index, item in enumerate(data):
            yield from _manifest_paths(item, (*path, index))
    else:
        yield path
