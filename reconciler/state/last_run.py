"""The record of a stack's last run, which lies beside its checkpoint."""

import base64
import gzip
import zlib

from upkeep.components.schema.model import Model
from upkeep.kube.documents import dig
from upkeep.kube.types import Json

LAST_RUN = "last-run"
"""The key in the state Secret."""


class LastRun(Model):
    started: str
    seconds: float
    cause: str
    error: str | None = None


class LoggedRun(LastRun):
    log: str = ""

    def packed(self) -> str:
        return base64.b64encode(gzip.compress(self.model_dump_json(by_alias=True).encode())).decode()


def last_run_in(secret: Json | None) -> LoggedRun | None:
    """Reads the record. Nothing depends on it, so a damaged one counts as none."""
    try:
        text = gzip.decompress(base64.b64decode(dig(secret, "data", LAST_RUN, default="")))
        return LoggedRun.model_validate_json(text, extra="ignore")
    except (EOFError, OSError, ValueError, zlib.error):
        return None
