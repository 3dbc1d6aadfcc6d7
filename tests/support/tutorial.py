"""Follows docs/tutorial.md as a reader does."""

import re

from tests.support.samples import CHECKOUT

TUTORIAL = (CHECKOUT / "docs" / "tutorial.md").read_text()


def follow_tutorial(shell):
    """Runs every command in one shell, and checks that they print what the page shows."""
    script = re.sub(r"(?m)^(.*)# fails$", r"if \1; then exit 1; fi", "".join(_blocks("sh")))
    tidying = "trap 'jobs -p | xargs -r kill; upkeep sandbox down' EXIT; set -o pipefail\n"

    shown = shell.run(tidying + script)

    assert len(_blocks("text")) > 1
    for block in _blocks("text"):
        assert block in shown, f"{block}\nis not in:\n{shown}"
    assert "Removed the sandbox" in shown, shown


def _blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)
