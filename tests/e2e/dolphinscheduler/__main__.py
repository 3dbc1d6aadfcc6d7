"""`make e2e-dolphinscheduler`: fetch the release, then run this folder's tests on the real node."""

import shutil
import sys
from pathlib import Path

from tests.e2e.dolphinscheduler import release
from tests.e2e.node import requirements
from tests.e2e.node.__main__ import main as run_on_node
from upkeep.sandbox.errors import SetupError

_PACKAGES = {"procps": "pgrep", "sudo": "sudo"}


def main(arguments):
    if reason := requirements.obstacle():
        sys.exit(f"The real node cannot run: {reason}.")
    if missing := [package for package, program in _PACKAGES.items() if not shutil.which(program)]:
        sys.exit(f"DolphinScheduler's images need more packages. On Debian: apt-get install {' '.join(missing)}")
    try:
        # Nothing can be downloaded from inside the node.
        release.java_home(print)
        release.jars(print)
    except SetupError as error:
        sys.exit(f"DolphinScheduler cannot run: {error}")
    return run_on_node([str(Path(__file__).parent), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
