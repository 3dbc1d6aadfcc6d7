"""Writes the index that a mirror serves."""

import json
import re
from collections.abc import Collection
from itertools import groupby
from urllib.parse import quote

from upkeep.helm.mirror.folder import Copy
from upkeep.helm.versions import order_key

# JSON allows these in a string, and YAML either refuses them or reads them as a line break.
_NOT_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def render(copies: Collection[Copy]) -> bytes:
    """Returns the index as JSON, which is also YAML, so that no reader takes a version for a number."""
    ordered = sorted(copies, key=lambda copy: order_key(copy.version), reverse=True)
    ordered.sort(key=lambda copy: copy.chart)
    charts = []
    for chart, versions in groupby(ordered, key=lambda copy: copy.chart):
        charts.append(b"%s: [\n%s\n]" % (_json(chart), b",\n".join(map(_entry, versions))))
    # Not the clock's time, so that the same charts give the same bytes.
    generated = max((copy.created for copy in copies), default="") or "1970-01-01T00:00:00Z"
    return b'{"apiVersion": "v1", "generated": %s, "entries": {\n%s\n}}\n' % (_json(generated), b",\n".join(charts))


def _entry(copy: Copy) -> bytes:
    fields = json.loads(copy.metadata)
    fields.update(name=copy.chart, version=copy.version, digest=copy.digest, urls=[quote(copy.path)])
    if copy.created:
        fields["created"] = copy.created
    return _json(fields)


def _json(value: object) -> bytes:
    # YAML has no surrogate pairs, so an emoji must go unescaped.
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode(errors="replace")
