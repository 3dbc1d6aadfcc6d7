"""Builds YAML nodes within a load's limits. An alias counts as a copy of its anchor, though none is made here."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.resolver import Resolver

from upkeep.loader.limits import MAX_DEPTH, TOO_DEEP, Budget, LimitError

# JSON escapes an emoji as two surrogates, which libyaml refuses. A noncharacter replaces their backslashes.
_BACKSLASH = "\ufdd0"
_SURROGATE = re.compile(r"\\\\|(\\)(?=u[dD][89a-fA-F][0-9a-fA-F]{2})")
_HIDDEN = re.compile(_BACKSLASH + r"u([dD][89a-fA-F][0-9a-fA-F]{2})")


def compose(text: str, budget: Budget, place: Callable[[int], str]) -> Iterator[yaml.Node]:
    """Yields each document's root node. `place` turns a line of `text`, from 0, into `file:line`."""
    parser = yaml.CBaseLoader(_SURROGATE.sub(lambda match: _BACKSLASH if match[1] else match[0], text))
    composer: Any = _Composer(parser, budget, place)
    while composer.check_node():
        yield composer.get_node()


def _surrogate(match: re.Match[str]) -> str:
    return chr(int(match[1], 16))


class _Composer(Composer, Resolver):
    def __init__(self, parser: Any, budget: Budget, place: Callable[[int], str]) -> None:
        Composer.__init__(self)
        Resolver.__init__(self)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event
        self._budget, self._place = budget, place
        self._costs: dict[str, tuple[int, int] | None] = {}
        self._depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event, budget = self.peek_event(), self._budget
        place = self._place(event.start_mark.line)
        if isinstance(event, yaml.AliasEvent):
            node: Any = super().compose_node(parent, index)
            # An anchor has no cost until its end, so this alias is inside it.
            if (cost := self._costs[str(event.anchor)]) is None:
                raise LimitError(f"{place}: {TOO_DEEP}")
            budget.spend(place, values=cost[0], size=cost[1])
            return node
        if self._depth > MAX_DEPTH:
            raise LimitError(f"{place}: {TOO_DEEP}")
        if event.anchor:
            self._costs[event.anchor] = None
        values, size = budget.values, budget.size
        budget.spend(place, values=1)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.ScalarNode) and _BACKSLASH in node.value:
            node.value = _HIDDEN.sub(_surrogate if node.style == '"' else r"\\u\1", node.value)
        if event.anchor:
            written = node.end_mark.index - node.start_mark.index
            self._costs[event.anchor] = budget.values - values, budget.size - size + written
        return node
