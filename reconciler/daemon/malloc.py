"""Keeps a daemon of many threads from holding on to memory that it has freed."""

import ctypes

_M_MMAP_THRESHOLD = -3
_LARGE_BYTES = 2**20


def give_back_large_blocks() -> None:
    """Left alone, glibc learns from one large block, such as scrypt's 16 MiB, to keep one in every thread's arena."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
