"""Reads Pulumi's transcript: the cause of a failure, and what is worth keeping."""

import re

from upkeep.kube.errors import TOO_LARGE

_FINDING = re.compile(r"^\s*(?:stderr: )?(?:error:|caused by:|\*) (.+)$", re.MULTILINE)
_NOISE = re.compile(r"update failed|\d+ errors? occurred:")
_PREAMBLE = re.compile(
    r"^(?:.*?(?:was not successfully created by the Kubernetes API server|failed to fully initialize or become live)"
    r"\s*:\s*)?(?:Server-Side Apply .*?:\s*)?"
)
_FILLER = re.compile(r"@ \w+\.+| code: -?\d+|\s*(std(out|err):)?\s*")
_PERMANENT = (" is invalid: ", "failed to create typed patch", "Request entity too large", *TOO_LARGE)
# The server itself writes these around the words of a webhook, a policy or a quota.
_TRANSIENT = ('admission webhook "', " is forbidden: ", "already allocated")
_LONGEST_LOG = 16 * 2**10


def log_in(transcript: str) -> str:
    """Returns the end of the transcript, without the progress dots and the SDK's framing."""
    lines = [re.sub(r"^ std(out|err): ", "", line.rstrip()) for line in transcript.splitlines()]
    log = "\n".join(line for line in lines if not _FILLER.fullmatch(line))
    return log if len(log) <= _LONGEST_LOG else f"…{log[-_LONGEST_LOG:]}"


def is_permanent(cause: str) -> bool:
    """Tells whether the same input would fail again. Pulumi passes on only the text of the API server's reply."""
    return any(sign in cause for sign in _PERMANENT) and not any(sign in cause for sign in _TRANSIENT)


def cause_in(transcript: str) -> str:
    findings = (_PREAMBLE.sub("", line).strip() for line in _FINDING.findall(transcript))
    causes = dict.fromkeys(line for line in findings if line and not _NOISE.fullmatch(line))
    if causes:
        return "; ".join(causes)
    code = re.search(r"code: (-?\d+)", transcript)
    return f"Pulumi ended with code {code[1] if code else 'unknown'} and gave no cause"
