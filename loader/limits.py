"""The limits on one load of manifests. They hold for all its files together."""

from dataclasses import dataclass

MAX_BYTES = 8 * 2**20
MAX_VALUES = 200_000
"""Each key, scalar, list, mapping, file and folder is one."""
MAX_DEPTH = 64
MAX_MISTAKES = 200
"""Later ones are not reported."""

TOO_DEEP = f"nests deeper than {MAX_DEPTH} levels"
_REMEDY = "counting all files and each use of an alias or override; use fewer, or split the environment"


class LimitError(Exception):
    """Ends the load. The message is one line, as `file:line: cause`."""


@dataclass
class Budget:
    """Counts what a load has read so far."""

    values: int = 0
    size: int = 0

    def spend(self, place: str, *, values: int = 0, size: int = 0) -> None:
        """Adds to the counts, and raises `LimitError` once one is past its limit."""
        self.values += values
        self.size += size
        if self.values > MAX_VALUES:
            raise LimitError(f"{place}: the input expands to more than {MAX_VALUES:,} values, {_REMEDY}")
        if self.size > MAX_BYTES:
            raise LimitError(f"{place}: the input is larger than {MAX_BYTES // 2**20} MiB, {_REMEDY}")
