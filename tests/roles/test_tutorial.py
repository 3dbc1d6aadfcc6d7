import re

import pytest

from tests.support.samples import CHECKOUT
from tests.support.shell import Shell

pytestmark = [pytest.mark.slow, pytest.mark.engine]

TUTORIAL = (CHECKOUT / "docs" / "tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


def test_the_tutorials_commands_run_and_print_what_it_shows(tmp_path):
    shell = Shell(tmp_path, UPKEEP_SANDBOX_DIR=tmp_path / "sandbox")
    script = re.sub(r"(?m)^(.*)# fails$", r"if \1; then exit 1; fi", "".join(blocks("sh")))
    tidying = "trap 'jobs -p | xargs -r kill; upkeep sandbox down' EXIT; set -o pipefail\n"

    shown = shell.run(tidying + script)

    assert len(blocks("text")) > 1
    for block in blocks("text"):
        assert block in shown
    assert "Removed the sandbox" in shown
