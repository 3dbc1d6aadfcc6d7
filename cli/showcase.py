"""The steps of the demo, done as a user would do them: with kubectl and `upkeep run`."""

import json
import subprocess
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from upkeep import stacks
from upkeep.cli.programs import say
from upkeep.cli.sample_charts import serve_sample_charts
from upkeep.components.api import Json
from upkeep.components.child import OWNER_UID
from upkeep.components.crd import definitions
from upkeep.components.documents import condition, dig, replaced
from upkeep.components.helmrepo.names import REPO
from upkeep.components.kinds import KINDS
from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.errors import SandboxError
from upkeep.sandbox.programs import kubernetes_bin
from upkeep.stacks.manifests import load

DEMO_NAMESPACE = "demo"
"""Not the examples' own, so that `pulumi up` can make them in the same sandbox."""

_PATIENCE = 180


def show(sandbox: Sandbox) -> None:
    say("Installing the CRDs")
    _apply(sandbox, definitions(KINDS.values()))
    # `kubectl wait` fails on a CRD that has no conditions yet.
    _await(sandbox, "customresourcedefinitions", "Established")

    say("Starting the daemon")
    if not sandbox.processes().get("daemon"):
        sandbox.spawn("daemon", [sys.executable, "-P", "-m", "upkeep.cli", "run", "--http-port", "0"])

    say("Applying the examples")
    charts = serve_sample_charts(sandbox)
    examples = [_localised(entry.document, charts) for entry in load([Path(stacks.__file__).with_name("dev")]).apps]
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": DEMO_NAMESPACE}}
    _apply(sandbox, [namespace, *examples])

    objects = _await(sandbox, ",".join(f"{kind.api.plural}.{kind.api.group}" for kind in KINDS.values()), "Ready")
    # Piped output has no width to fit, and an address is no use in two halves.
    Console(width=None if sys.stdout.isatty() else 200).print("", _table(objects, _children(sandbox)))


def _localised(example: Json, charts: str) -> Json:
    if example["kind"] != REPO.kind:
        return replaced(example, "metadata.namespace", DEMO_NAMESPACE)
    return replaced(replaced(example, "spec.mirror.namespace", DEMO_NAMESPACE), "spec.url", charts)


def _await(sandbox: Sandbox, resources: str, type_: str) -> list[Json]:
    deadline = time.monotonic() + _PATIENCE
    while True:
        objects = _get(sandbox, resources)
        waiting = [item for item in objects if condition(item, type_).get("status") != "True"]
        if not waiting:
            return objects
        if type_ == "Ready" and not sandbox.processes()["daemon"]:
            raise SandboxError(f"the daemon exited:\n{sandbox.log('daemon').read_text()[-2000:]}")
        if time.monotonic() > deadline:
            causes = (f"{_name(item)}: {condition(item, type_).get('message', 'no status')}" for item in waiting)
            raise SandboxError(f"not {type_} after {_PATIENCE} s: {'; '.join(causes)}")
        time.sleep(0.5)


def _children(sandbox: Sandbox) -> list[Json]:
    served = _kubectl(sandbox, "api-resources", "--output=name").split()
    names = {
        f"{api.plural}.{api.group}".rstrip(".")
        for kind in KINDS.values()
        for api in (*kind.child_apis, *kind.record_apis)
    }
    return _get(sandbox, ",".join(name for name in served if name in names), f"--selector={OWNER_UID}")


def _table(objects: list[Json], children: list[Json]) -> Table:
    table = Table("OBJECT", "READY", "CHILDREN", "ADDRESS", box=None, pad_edge=False)
    table.columns[-1].overflow = "fold"
    for item in objects:
        own = [child for child in children if child["metadata"]["labels"][OWNER_UID] == item["metadata"]["uid"]]
        address = dig(item, "status", *KINDS[item["kind"]].address, default="")
        cells = _name(item), condition(item, "Ready")["status"], "\n".join(sorted(map(_name, own))), address
        table.add_row(*map(Text, cells))
    return table


def _name(item: Json) -> str:
    return f"{item['kind']}/{item['metadata']['name']}"


def _apply(sandbox: Sandbox, documents: list[Json]) -> None:
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})
    _kubectl(sandbox, "apply", "--server-side", "--force-conflicts", "--filename=-", stdin=listed)


def _get(sandbox: Sandbox, *arguments: str) -> list[Json]:
    return list(json.loads(_kubectl(sandbox, "get", *arguments, "-n", DEMO_NAMESPACE, "--output=json"))["items"])


def _kubectl(sandbox: Sandbox, *arguments: str, stdin: str = "") -> str:
    private = [f"--kubeconfig={sandbox.kubeconfig}", f"--cache-dir={sandbox.folder / 'kubectl-cache'}"]
    command = [str(kubernetes_bin() / "kubectl"), *private, *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SandboxError(f"kubectl {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout
