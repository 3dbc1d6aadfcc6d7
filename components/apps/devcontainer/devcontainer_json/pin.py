"""Finds a checkout's devcontainer.json, and packs it to fit in a pod's termination message."""

import base64
import json
import os
import zlib
from pathlib import Path

from upkeep.components.apps.devcontainer.devcontainer_json.document import MAX_LENGTH, TOO_LONG, parse
from upkeep.components.apps.devcontainer.devcontainer_json.errors import ConfigError, listed, shown

# The kubelet cuts a termination message at this many bytes.
MAX_PACKED = 4096
_VERSION = "1:"
_USUAL = (".devcontainer/devcontainer.json", ".devcontainer.json")
_IN_SUBFOLDERS = ".devcontainer/*/devcontainer.json"


def find(folder: Path, path: str | None) -> Path:
    """Returns the file at `path` in the checkout `folder`, or else the one that the specification looks for."""
    if path:
        if not _is_file(folder, folder / path):
            raise ConfigError(f"the repository has no file {shown(path)}; correct devcontainer.path")
        return folder / path
    for name in _USUAL:
        if _is_file(folder, folder / name):
            return folder / name
    found = [file for file in sorted(folder.glob(_IN_SUBFOLDERS)) if _is_file(folder, file)]
    if not found:
        raise ConfigError(
            f"the repository has no {', '.join(_USUAL)} or {_IN_SUBFOLDERS}; "
            "add one, or set devcontainer.path or devcontainer.inline"
        )
    if len(found) > 1:
        names = listed([str(file.relative_to(folder)) for file in found])
        raise ConfigError(f"the repository has several: {names}; set devcontainer.path to one of them")
    return found[0]


def pack(name: str, text: str) -> str:
    """Returns one line of ASCII that holds a file's name and everything in it that `read` uses."""
    payload = json.dumps([name, parse(text)], separators=(",", ":")).encode()
    packed = _VERSION + base64.b64encode(zlib.compress(payload, 9)).decode()
    if len(packed) > MAX_PACKED:
        raise ConfigError(
            f"takes {len(packed)} bytes when compressed, and only {MAX_PACKED} can be read from a repository; "
            "move long commands to a script, or put the text in devcontainer.inline"
        )
    if len(payload) > MAX_LENGTH:
        raise ConfigError(TOO_LONG)
    return packed


def unpack(packed: str) -> tuple[str, str]:
    """Returns the name and the JSON text that `pack` was given, without what it dropped."""
    if packed.startswith(_VERSION) and len(packed.rstrip()) <= MAX_PACKED:
        stream = zlib.decompressobj()
        try:
            content = json.loads(stream.decompress(base64.b64decode(packed.removeprefix(_VERSION)), MAX_LENGTH + 1))
        except (ValueError, RecursionError, zlib.error):
            content = None
        match content:
            case [str(name), dict(document)] if stream.eof:
                return name, json.dumps(document, separators=(",", ":"))
    raise ConfigError("the saved copy is damaged or from another version of upkeep; have the file read again")


def _is_file(folder: Path, file: Path) -> bool:
    """Says whether `file` exists, and refuses one outside the checkout."""
    # Unlike their pathlib counterparts, these raise no error for a loop of links or a name that is too long.
    if not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(folder)):
        name = shown(str(file).removeprefix(f"{folder}/"))
        raise ConfigError(f"{name} leads out of the repository; set devcontainer.path to a file inside it")
    return os.path.isfile(file)  # noqa: PTH113
