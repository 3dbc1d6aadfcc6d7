"""A chart repository on loopback, so that the demo needs no internet."""

import re
import subprocess
import sys
import time

from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.errors import SandboxError
from upkeep.sandbox.programs import kubernetes_bin

_NAME = "charts"


def serve_sample_charts(sandbox: Sandbox) -> str:
    """Starts a chart repository that stops with the sandbox, and returns its URL."""
    if not sandbox.processes().get(_NAME):
        folder = sandbox.folder / _NAME
        folder.mkdir(exist_ok=True)
        packaging = [["package", "hello", f"--version={version}"] for version in ("1.0.0", "1.1.0")]
        for arguments in (["create", "hello"], *packaging, ["repo", "index", "."]):
            helm = [str(kubernetes_bin() / "helm"), *arguments]
            subprocess.run(helm, cwd=folder, env={"HOME": str(sandbox.folder)}, capture_output=True, check=True)
        sandbox.spawn(_NAME, [sys.executable, "-Pum", "http.server", "--bind=127.0.0.1", f"--directory={folder}", "0"])
    while not (urls := re.findall(r"http://127\.0\.0\.1:\d+", sandbox.log(_NAME).read_text())):
        if not sandbox.processes()[_NAME]:
            raise SandboxError(f"the sample chart repository did not start: {sandbox.log(_NAME).read_text()[-500:]}")
        time.sleep(0.05)
    return str(urls[-1])
