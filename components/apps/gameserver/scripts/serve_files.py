"""Runs copyparty as the game's user. Its arguments are copyparty's.

If it starts as root, upkeep does not know that user. It then takes the owner of the game's files, which changes when a
new game makes its first ones.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

VOLUME = Path("/srv")
# The image's own user, for a volume on which the game has made nothing yet.
INTERIM_USER = 65532
SECONDS_BETWEEN_CHECKS = 2


def main() -> None:
    password = os.environ.pop("PASSWORD").strip()
    if len(password) < 12:
        sys.exit("the password in browser.password_secret must have 12 characters or more")
    if os.getuid() == 0:
        follow_owner(password)
    else:
        serve(os.getuid(), password)


def follow_owner(password: str) -> None:
    """Keeps a server running as the owner of the game's files, until it ends or the pod stops."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while True:
        user = owner(VOLUME)
        server = multiprocessing.get_context("fork").Process(target=serve, args=(user, password))
        server.start()
        try:
            while owner(VOLUME) == user:
                server.join(SECONDS_BETWEEN_CHECKS)
                if server.exitcode is not None:
                    sys.exit(server.exitcode)
        finally:
            server.terminate()
            server.join()


def owner(volume: Path) -> int:
    """Returns the volume's owner, if the game has taken it from root, or else who has the most at its top."""
    if volume.stat().st_uid != 0:
        return volume.stat().st_uid
    owners: Counter[int] = Counter()
    for entry in sorted(volume.iterdir()):
        with suppress(FileNotFoundError):
            if entry.name != "lost+found":
                owners[entry.lstat().st_uid] += 1
    del owners[INTERIM_USER]
    return max(owners, key=owners.__getitem__, default=INTERIM_USER)


def serve(user: int, password: str) -> None:
    if user != os.getuid():
        os.setuid(user)
    state = tempfile.mkdtemp()
    os.environ["XDG_CONFIG_HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = state
    copyparty: Any = import_module("copyparty.__main__")
    # It would take a ${NAME} in the password for a variable, and log the password if there is none.
    copyparty.expand_cvars = list
    # As a function, so that the password is in no process's arguments. A config file would parse parts of it.
    copyparty.main(["copyparty", *sys.argv[1:], f"--hist={state}/history", "-a", f"admin:{password}"])


if __name__ == "__main__":
    main()
