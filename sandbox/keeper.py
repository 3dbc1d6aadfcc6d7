"""Takes a sandbox down when its owner dies.

Only the owner holds the other end of our input, and the kernel closes that even after SIGKILL.
"""

import sys
from pathlib import Path

from upkeep.sandbox.cluster import Sandbox

if __name__ == "__main__":
    sys.stdin.read()
    Sandbox(Path(sys.argv[1])).down()
