"""Reads YAML and JSON as kubectl does, but remembers the line of every field."""

import json
from dataclasses import dataclass
from typing import Any

import yaml

from upkeep.components.model import FieldPath

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 1_000_000
"""Counted after aliases are expanded."""

_TYPED_SCALARS = {f"tag:yaml.org,2002:{name}" for name in ("bool", "float", "int", "null")}
_MERGE = "tag:yaml.org,2002:merge"


class ParseError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Document:
    data: Any
    lines: dict[FieldPath, int]

    def line_of(self, path: FieldPath) -> int:
        """The field's line or, for an absent field, that of its nearest parent."""
        while path not in self.lines:
            path = path[:-1]
        return self.lines[path]

    def part(self, *prefix: str | int) -> "Document":
        data = self.data
        for step in prefix:
            data = data[step]
        size = len(prefix)
        return Document(data, {path[size:]: line for path, line in self.lines.items() if path[:size] == prefix})


def parse(content: bytes) -> list[Document]:
    """The documents in a file, less the empty ones."""
    if len(content) > MAX_BYTES:
        raise ParseError(1, f"is larger than {MAX_BYTES // 2**20} MiB")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise ParseError(content.count(b"\n", 0, error.start) + 1, "is not text in UTF-8 or UTF-16") from None
    if text.lstrip().startswith("{"):
        # JSON may be indented with tabs, which YAML forbids; it never has a raw tab inside a string.
        text = text.replace("\t", " ")
    try:
        builder = _Builder()
        documents = [builder.document(node) for node in yaml.compose_all(text, yaml.SafeLoader)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        tab = "'\\t'" in str(error.problem)
        raise ParseError(
            line, "has a tab; indent with spaces" if tab else f"is not valid YAML: {error.problem}"
        ) from None
    except yaml.reader.ReaderError as error:
        raise ParseError(text.count("\n", 0, error.position) + 1, "has a control character") from None
    except RecursionError:
        raise ParseError(1, f"nests deeper than {MAX_DEPTH} levels") from None
    return [document for document in documents if document.data is not None]


class _Builder:
    def __init__(self) -> None:
        self._scalars = yaml.constructor.SafeConstructor()
        self._lines: dict[FieldPath, int] = {}
        self._values = 0

    def document(self, node: yaml.Node) -> Document:
        self._lines = {(): _line(node)}
        return Document(self._build(node, (), 0), self._lines)

    def _build(self, node: yaml.Node, path: FieldPath, depth: int) -> Any:
        self._values += 1
        if depth > MAX_DEPTH:
            raise ParseError(_line(node), f"nests deeper than {MAX_DEPTH} levels")
        if self._values > MAX_VALUES:
            raise ParseError(_line(node), f"expands to more than {MAX_VALUES:,} values")
        self._lines.setdefault(path, _line(node))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*path, index), depth + 1) for index, item in enumerate(node.value)]
        # Dates and base-60 numbers (`22:22`) are text to Kubernetes.
        if node.tag not in _TYPED_SCALARS or ":" in node.value:
            return node.value
        try:
            return self._scalars.construct_object(node)
        except (KeyError, ValueError):
            raise ParseError(_line(node), "has a value that does not fit its type; put it in quotes") from None

    def _mapping(self, node: yaml.MappingNode, path: FieldPath, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ParseError(_line(key), "has a key that is not text; is a template left unfilled?")
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise ParseError(_line(key), "merges something that is not a mapping")
                    merged = self._build(source, path, depth) | merged
            elif key.value in own:
                raise ParseError(_line(key), f"repeats the key {key.value}")
            else:
                # Keys stay text, so a bare `on` is not the boolean of YAML 1.1.
                self._lines[(*path, key.value)] = _line(key)
                own[key.value] = self._build(value, (*path, key.value), depth)
        return merged | own


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
