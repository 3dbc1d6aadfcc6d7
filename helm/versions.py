"""The order of chart versions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import semver

_LOOSE = re.compile(r"v?(\d{1,20})(?:\.(\d{1,20}))?(?:\.(\d{1,20}))?(?:-([\w.-]+))?(?:\+[\w.-]+)?", re.ASCII)


class Rank(NamedTuple):
    """Compares as semantic versions do."""

    numbers: tuple[int, ...]
    released: bool
    prerelease: tuple[tuple[int, int, str], ...] = ()


def rank(version: str) -> Rank | None:
    """Reads a version as loosely as Helm does, which takes `1.10` and `2024.01.5`."""
    if not (match := _LOOSE.fullmatch(version)):
        return None
    *numbers, prerelease = match.groups("")
    words = prerelease.split(".") if prerelease else []
    ranked = tuple((0, len(word), word) if word.isdigit() else (1, 0, word) for word in words)
    return Rank(tuple(int(number or 0) for number in numbers), not prerelease, ranked)


def is_strict(version: str) -> bool:
    return semver.Version.is_valid(version.removeprefix("v"))


def order_key(version: str) -> tuple[bool, Rank, str]:
    """Sorts any strings: those that are not strict semantic versions lowest, and ties by their text."""
    return is_strict(version), rank(version) or Rank((), False), version


def highest(versions: Iterable[str]) -> str | None:
    return max(filter(is_strict, versions), key=order_key, default=None)
