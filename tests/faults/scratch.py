"""The daemons' folder for temporary files, which can be filled."""

import errno
import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psutil


class Scratch:
    """A small tmpfs. Where we may not mount one, a file size limit of zero makes every write fail instead."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", "size=64m", "upkeep-faults", folder]
        self.mounted = subprocess.run(command, capture_output=True).returncode == 0

    def close(self):
        if self.mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    def empty(self):
        """Removes everything in it, as a cleaner of temporary files would. Returns how many files there were."""
        count = sum(len(names) for _, _, names in os.walk(self.folder))
        for entry in self.folder.iterdir():
            shutil.rmtree(entry, ignore_errors=True)
        return count

    @contextmanager
    def full(self, daemons):
        """Gives a function that fills it, and again once a failed run has freed its own files."""
        ballast = self.folder / "ballast"
        try:
            yield (lambda: _fill(ballast)) if self.mounted else (lambda: _limit(daemons, 0))
        finally:
            ballast.unlink(missing_ok=True)
            _limit(daemons, resource.getrlimit(resource.RLIMIT_FSIZE)[0])


def _fill(ballast):
    try:
        with ballast.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


def _limit(daemons, size):
    for daemon in daemons:
        with suppress(psutil.Error):
            daemon.rlimit(resource.RLIMIT_FSIZE, limits := (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
            for process in daemon.children(recursive=True):
                with suppress(psutil.Error):
                    process.rlimit(resource.RLIMIT_FSIZE, limits)
