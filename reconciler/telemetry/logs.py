"""The daemon's log: readable lines, or one JSON object a line."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from upkeep.kube.documents import compact
from upkeep.kube.types import Ref

_resource: ContextVar[Ref | None] = ContextVar("resource", default=None)


def configure(level: str, *, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if as_json else logging.Formatter("%(asctime)s %(levelname)-7s %(message)s"))
    # Below this level, the HTTP libraries log URLs and headers.
    logging.basicConfig(handlers=[handler], level=logging.ERROR)
    logging.getLogger("upkeep").setLevel(level.upper())


@contextmanager
def about(ref: Ref) -> Iterator[None]:
    token = _resource.set(ref)
    try:
        yield
    finally:
        _resource.reset(token)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        ref = _resource.get()
        line = compact(
            ts=datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            level=record.levelname.lower(),
            msg=record.getMessage(),
            kind=ref and ref.api.kind,
            namespace=(ref and ref.namespace) or None,
            name=ref and ref.name,
            stacktrace=self.formatException(record.exc_info) if record.exc_info else None,
        )
        return json.dumps(line)
