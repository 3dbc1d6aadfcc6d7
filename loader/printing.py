"""Writes YAML that kubectl reads back as it was meant."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from upkeep.kube.types import Json

# Text to PyYAML, but a number or a boolean to Go: 1e3, 0o17, 08, y.
_AMBIGUOUS = re.compile(r"[-+]?[0-9._]+([eE][-+]?[0-9_]+)?|[-+]?0[bBoOxX][0-9a-fA-F_]+|[yYnN]")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, value: str) -> yaml.ScalarNode:
    style = "'" if _AMBIGUOUS.fullmatch(value) else "|" if "\n" in value else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", value, style)


_Dumper.add_representer(str, _text)


def to_yaml(documents: Iterable[Json]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=120)
