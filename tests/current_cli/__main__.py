"""Builds a current Pulumi CLI, once per machine, and puts it in a folder for PATH: python -m tests.current_cli DIR"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from upkeep.cli.output.messages import say
from upkeep.sandbox.cache import entry_folder, fill_once
from upkeep.sandbox.programs import pulumi_cli

MODULE = Path(__file__).parent
PACKAGE = "github.com/pulumi/pulumi/pkg/v3"
VERSION = (MODULE / "go.mod").read_text().partition(f"{PACKAGE} ")[2].split()[0]


def build(folder):
    if not shutil.which("go"):
        sys.exit(f"building Pulumi {VERSION} needs `go`, which is not on PATH")
    say(f"Building Pulumi {VERSION} from source, once")
    # The provider's compiler flags, so that the two builds share Go's cache.
    flags = ["-buildvcs=false", "-trimpath", "-gcflags=all=-dwarf=false"]
    last_applied = f"-ldflags=-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version={VERSION}"
    command = ["go", "build", *flags, last_applied, "-o", folder / "pulumi", f"{PACKAGE}/cmd/pulumi"]
    settings = {"CGO_ENABLED": "0", "GOGC": "400", "GOWORK": "off"}
    if subprocess.run(command, cwd=MODULE, env=os.environ | settings).returncode:
        sys.exit(f"building Pulumi {VERSION} failed")


def main(folder):
    built = fill_once(entry_folder("current-cli", [(MODULE / "go.mod").read_text()]), build, say)
    shutil.rmtree(folder / "bin", ignore_errors=True)
    (folder / "bin").mkdir(parents=True)
    for host in pulumi_cli(say).parent.glob("pulumi-*python*"):
        (folder / "bin" / host.name).symlink_to(host)
    # A copy, because upkeep does not take a CLI in its own cache for the user's.
    shutil.copy(built / "pulumi", folder / "bin")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
