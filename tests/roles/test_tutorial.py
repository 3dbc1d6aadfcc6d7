import pytest

from tests.support.shell import Shell
from tests.support.tutorial import follow_tutorial

pytestmark = [pytest.mark.slow, pytest.mark.engine]


def test_the_tutorials_commands_run_and_print_what_it_shows(tmp_path):
    follow_tutorial(Shell(tmp_path, UPKEEP_SANDBOX_DIR=tmp_path / "sandbox"))
