"""A DSApi with its children, its state and the key, as a cluster stored them.

`python -m tests.reconciler.state.stored` writes the file of the current format anew.
Once a format is released, its file stays.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.components.dsapi.dsapi_samples import DS, SCHEDULER
from tests.support.cluster import Cluster
from tests.support.daemon import Daemon
from upkeep.components.core.child import OWNER_UID
from upkeep.components.registry import KINDS
from upkeep.kube.documents import without
from upkeep.kube.types import SECRET
from upkeep.reconciler.state.key import FORMAT_VERSION
from upkeep.sandbox.cluster import Sandbox
from upkeep.sandbox.programs import kubernetes_bin

FILE = Path(__file__).with_name(f"format-{FORMAT_VERSION}.json")
NAMESPACE, NAME = "stored", "scheduler"


def record(sandbox):
    """Each object, by its key in etcd."""
    Cluster(sandbox.kubeconfig).install_crds()
    cluster = Cluster(sandbox.kubeconfig).in_new_namespace(NAMESPACE)
    with Daemon(sandbox):
        cluster.create(DS, NAME, spec=SCHEDULER)
        cluster.ready(DS, NAME)
    found = [(DS, cluster.get(DS, NAME))]
    found += [(SECRET, secret) for secret in Cluster(sandbox.kubeconfig, "upkeep-system").select(SECRET)]
    found += [(api, child) for api in KINDS[DS.kind].owns for child in cluster.select(api, OWNER_UID)]
    documents = {}
    for api, item in found:
        folder = {DS.kind: f"{DS.group}/{DS.plural}", "Service": "services/specs"}.get(api.kind, api.plural)
        key = f"/registry/{folder}/{item['metadata']['namespace']}/{item['metadata']['name']}"
        documents[key] = {"apiVersion": api.api_version, "kind": api.kind} | without(item, ["metadata.resourceVersion"])
    return documents


def restore(sandbox, documents):
    """As from a snapshot of etcd, since state goes by UIDs and the API would give each object a new one."""
    cluster = Cluster(sandbox.kubeconfig)
    cluster.install_crds()
    cluster.in_new_namespace("upkeep-system")
    cluster = cluster.in_new_namespace(NAMESPACE)
    port, pki = json.loads((sandbox.folder / "upkeep-sandbox.json").read_text())["etcd"], sandbox.folder / "pki"
    tls = [f"--cacert={pki}/etcd-ca.crt", f"--cert={pki}/etcd.crt", f"--key={pki}/etcd.key"]
    for key, document in documents.items():
        command = [kubernetes_bin() / "etcdctl", f"--endpoints=https://127.0.0.1:{port}", *tls, "put", key]
        subprocess.run(command, input=json.dumps(document), text=True, check=True, capture_output=True, timeout=60)
    return cluster


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Sandbox(Path(scratch, "sandbox")) as fresh:
        lines = [f"{json.dumps(key)}: {json.dumps(document)}" for key, document in record(fresh).items()]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
