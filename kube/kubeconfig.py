"""Finds the kubeconfig files and merges them as kubectl does, down to one context."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml

from upkeep.kube.types import Json

_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class KubeconfigError(Exception):
    """A kubeconfig lacks something, or asks for what cannot be done."""


def search(given: str | None) -> tuple[str, list[Path]]:
    """Returns the search path, and the files on it that exist."""
    listed = given or os.environ.get("KUBECONFIG") or "~/.kube/config"
    # Unlike Path's, this expansion leaves a ~ that it cannot resolve.
    paths = map(Path, map(os.path.expanduser, listed.split(os.pathsep)))
    return listed, [path for path in paths if path.is_file()]


def context_names() -> list[str]:
    return _context_names(_parsed(file)[1] for file in search(None)[1])


def minified(sources: Sequence[Path | bytes], context: str | None, cluster: str | None) -> Json:
    """Returns a kubeconfig with only the context, or else the current one. The first source to name an entry wins."""
    documents = list(map(_parsed, sources))

    def entry(section: str, name: str) -> Json:
        for folder, document in documents:
            for candidate in document.get(f"{section}s") or []:
                if candidate["name"] == name:
                    return {"name": name, section: _anchored(candidate.get(section) or {}, folder)}
        raise KubeconfigError(f"it has no {section} named {name!r}")

    current = (document.get("current-context") for _, document in documents)
    name, known = context or next(filter(None, current), ""), _context_names(document for _, document in documents)
    if name not in known:
        lack = f"no context named {name!r}" if name else "no current context"
        raise KubeconfigError(f"it has {lack}" + (f"; --context takes {', '.join(known)}" if known else ""))
    chosen = entry("context", name)
    if cluster:
        chosen["context"]["cluster"] = cluster
    user = chosen["context"].get("user")
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": chosen["name"],
        "contexts": [chosen],
        "clusters": [entry("cluster", chosen["context"]["cluster"])],
        "users": [entry("user", user)] if user else [],
    }


def only(kubeconfig: Json, section: str) -> Json:
    """Returns the context, cluster or user of a minified kubeconfig."""
    return next((entry[section] for entry in kubeconfig[f"{section}s"]), {})


def _parsed(source: Path | bytes) -> tuple[Path, Json]:
    """Returns the folder that relative paths start from, and the document."""
    folder, text = (source.absolute().parent, source.read_bytes()) if isinstance(source, Path) else (Path.cwd(), source)
    return folder, yaml.safe_load(text) or {}


def _context_names(documents: Iterable[Json]) -> list[str]:
    return sorted({entry["name"] for document in documents for entry in document.get("contexts") or []})


def _anchored(entry: Json, folder: Path) -> Json:
    """Returns the entry with absolute paths, since those in a kubeconfig are relative to that file."""
    anchored = entry | {key: str(folder / entry[key]) for key in _FILE_FIELDS if entry.get(key)}
    if os.sep in (command := (entry.get("exec") or {}).get("command", "")):
        anchored["exec"] = entry["exec"] | {"command": str(folder / command)}
    return anchored
