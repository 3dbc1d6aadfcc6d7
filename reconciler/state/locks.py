"""Tells the locks that our own killed runs left on a backend from everyone else's."""

import re
import socket
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import psutil

_LOCK = re.compile(r"created by (.*)@(\S+) \(pid (\d+)\) at (\S+)")

Unfinished = Mapping[str, int]
"""The hosts on which a run has begun since the last good one, each with the Unix time of its first."""


class Lock(NamedTuple):
    user: str
    host: str
    pid: int
    taken: datetime

    def __str__(self) -> str:
        return f"{self.user}@{self.host} (pid {self.pid}) since {self.taken.isoformat()}"

    def is_left_by(self, unfinished: Unfinished) -> bool:
        """Tells whether one of our unfinished runs left this lock. Both times are by that host's clock."""
        return self.host in unfinished and self.taken.timestamp() >= unfinished[self.host] and not self._is_in_use()

    def _is_in_use(self) -> bool:
        """Tells whether a live `pulumi` on this machine holds the lock, as a person's might."""
        try:
            process = psutil.Process(self.pid)
            alive = process.name() == "pulumi" and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False
        return alive and self.host == socket.gethostname()


def locks_in(transcript: str) -> list[Lock]:
    """Returns the locks that a self-managed backend lists. Pulumi Cloud lists none, and lets its own expire."""
    found = _LOCK.findall(transcript)
    return [Lock(user, host, int(pid), datetime.fromisoformat(taken)) for user, host, pid, taken in found]
