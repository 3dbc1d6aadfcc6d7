"""The daemon's private folder for runs."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "upkeep-daemon-"
_IN_USE = "in-use"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder, locked while we live. Those that killed daemons left are removed first."""
    for marker in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError), marker.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if marker.stat().st_uid == os.getuid():
                shutil.rmtree(marker.parent)

    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # The marker appears only once it is locked, so a daemon that starts alongside never finds it free.
        with (folder / "starting").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / "starting").rename(folder / _IN_USE)
            yield folder
