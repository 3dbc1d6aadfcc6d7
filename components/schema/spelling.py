"""Tells whether one field name is a misspelling of another."""

import re

from pydantic.alias_generators import to_snake

# In a shorter name, one slip makes another word.
_SHORTEST_WITH_A_SLIP = 4


def is_misspelling(written: str, known: str) -> bool:
    """Tells whether the names differ only in case, in separators, in number, or by one slip of the keyboard."""
    first = "".join(words(written))
    second = "".join(words(known))
    if _singular(first) == _singular(second):
        return True
    return len(second) >= _SHORTEST_WITH_A_SLIP and _one_slip_apart(first, second)


def is_shortening(written: str, known: str) -> bool:
    """Tells whether the name is the first word of a longer one, as `retain` is of `retain_storage`."""
    return is_misspelling(written, words(known)[0])


def words(name: str) -> list[str]:
    """Returns the words of a name, in lower case, whether it is in camelCase or has separators."""
    return re.split(r"[\W_]+", to_snake(name))


def _singular(name: str) -> str:
    return re.sub(r"ie$", "y", name.removesuffix("s")).removesuffix("e")


def _one_slip_apart(first: str, second: str) -> bool:
    """A slip adds, drops or changes one letter, or swaps two neighbours."""
    while first and first[:1] == second[:1]:
        first = first[1:]
        second = second[1:]
    swapped = first[:2][::-1] + first[2:]
    return second in (first[1:], swapped) or second[1:] in (first, first[1:])
