"""Finds the cause of a failure in Pulumi's transcript."""

import re

_FINDING = re.compile(r"^\s*(?:stderr: )?(?:error:|caused by:|\*) (.+)$", re.MULTILINE)
_NOISE = re.compile(r"update failed|\d+ errors? occurred:")
_PREAMBLE = re.compile(
    r"^(?:.*?(?:was not successfully created by the Kubernetes API server|failed to fully initialize or become live)"
    r"\s*:\s*)?(?:Server-Side Apply .*?:\s*)?"
)


def cause_in(transcript: str) -> str:
    findings = (_PREAMBLE.sub("", line).strip() for line in _FINDING.findall(transcript))
    causes = dict.fromkeys(line for line in findings if line and not _NOISE.fullmatch(line))
    if causes:
        return "; ".join(causes)
    code = re.search(r"code: (-?\d+)", transcript)
    return f"Pulumi ended with code {code[1] if code else 'unknown'} and gave no cause"
