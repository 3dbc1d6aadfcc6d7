"""Keeps a daemon of many threads from holding on to memory that it has freed."""

import ctypes

_M_MMAP_THRESHOLD = -3
_LARGE_BYTES = 2**20


def give_back_large_blocks() -> None:
    """Fixes glibc's mmap threshold, or each thread would keep a block as large as scrypt's 16 MiB."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
