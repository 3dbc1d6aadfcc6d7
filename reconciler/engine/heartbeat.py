"""The moment until which this daemon may act, shared with its workers."""

import os
import struct
import time

_DEADLINE = struct.Struct("d")


def uptime() -> float:
    """Returns a time that all processes share. Unlike `time.monotonic`, it runs while Linux is suspended."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Heartbeat:
    """An `uptime`, in a file: unlike a pipe, that never blocks the writer."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    @property
    def seconds_left(self) -> float:
        (deadline,) = _DEADLINE.unpack(os.pread(self.descriptor, _DEADLINE.size, 0))
        return max(0.0, float(deadline) - uptime())

    def last_until(self, deadline: float) -> None:
        os.pwrite(self.descriptor, _DEADLINE.pack(deadline), 0)

    def stop(self) -> None:
        self.last_until(0)
