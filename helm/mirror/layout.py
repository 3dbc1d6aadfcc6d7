"""Where things lie in a mirror's folder."""

import hashlib
import json
import re
from pathlib import Path

from upkeep.helm.errors import HelmError

FORMAT = 1
INDEX = "index.yaml"
STATE = ".upkeep-mirror"
PUBLISHED = re.compile(r"index\.yaml|charts/[0-9a-f]{32}/[\w.+-]{1,240}\.tgz(\.prov)?", re.ASCII)


def archive_path(chart: str, version: str, digest: str) -> str:
    """The folder's name keeps archives apart, which leaves the file's name free to be the one Helm users expect."""
    folder = hashlib.sha256(json.dumps([chart, version, digest]).encode()).hexdigest()[:32]
    name = re.sub(r"^\.|[^\w.+-]", "_", f"{chart}-{version}", flags=re.ASCII)[:240]
    return f"charts/{folder}/{name}.tgz"


def is_plain_file(root: Path, name: str) -> bool:
    """Whether a file is there, with no link on the way to it from the resolved `root`."""
    path = root / name
    return path.is_file() and path.resolve() == path


def is_mirror(root: Path) -> bool:
    """Raises for a mirror in a format other than ours."""
    marker = root / STATE / "format"
    try:
        found = marker.read_text(errors="replace").strip()
    except FileNotFoundError:
        return False
    if found != str(FORMAT):
        raise HelmError(f"{root} has mirror format {found[:20]!r}, and this upkeep knows {FORMAT}; upgrade upkeep")
    return True
