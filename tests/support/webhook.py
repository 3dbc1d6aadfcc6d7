"""A mutating admission webhook on localhost, for the Pods of one namespace."""

import json
import ssl
import tempfile
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.waiting import until
from upkeep.kube.errors import ApiError
from upkeep.kube.types import POD, Api
from upkeep.sandbox.credentials import write_credentials

_CONFIGURATION = Api(
    "admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", False
)
_PROBE = "webhook-probe"


def add_sidecar(spec):
    """Adds a container, and puts its volume before the app's, as a service mesh does."""
    mount = {"name": "mesh-socket", "mountPath": "/run/mesh"}
    spec["containers"].append({"name": "mesh", "image": "mesh:1", "volumeMounts": [mount]})
    spec["volumes"] = [{"name": "mesh-socket", "emptyDir": {}}, *spec.get("volumes", [])]


def raise_request(spec):
    """Sets the first container's memory request to 512Mi, and its limit too if it has one."""
    resources = spec["containers"][0].setdefault("resources", {})
    resources.setdefault("requests", {})["memory"] = "512Mi"
    if "memory" in resources.get("limits", {}):
        resources["limits"]["memory"] = "512Mi"


def rewrite_registry(spec):
    for container in [*spec["containers"], *spec.get("initContainers", [])]:
        container["image"] = f"mirror.example.com/{container['image']}"


@contextmanager
def webhook(cluster, *mutations):
    """Applies the mutations, by default all three, to the spec of each Pod created in the cluster's namespace."""
    with tempfile.TemporaryDirectory() as folder:
        pki = Path(folder, "pki")
        write_credentials(pki)
        authority = b64encode((pki / "ca.crt").read_bytes()).decode()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pki / "api-server.crt", pki / "api-server.key")

    with ThreadingHTTPServer(("127.0.0.1", 0), _Reviewer) as server:
        server.mutations = mutations or (add_sidecar, raise_request, rewrite_registry)
        server.probed = False
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        hook = {
            "name": "pods.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}/", "caBundle": authority},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
        }
        registered = cluster.create(_CONFIGURATION, f"{cluster.namespace}-{server.server_port}", webhooks=[hook])
        try:
            until(lambda: _is_called(cluster, server))
            yield
        finally:
            cluster.client.delete(_CONFIGURATION, registered)
            until(lambda: not _is_called(cluster, server))
            server.shutdown()


def _is_called(cluster, server):
    """Whether a dry run reaches the webhook. The API server learns of its configuration with a delay."""
    server.probed = False
    metadata = {"name": _PROBE, "namespace": cluster.namespace}
    pod = {"metadata": metadata, "spec": {"containers": [{"name": "probe", "image": "probe:1"}]}}
    try:
        cluster.client.create(POD, pod, dry_run=True)
    except ApiError as error:
        # A quota or a missing service account refuses the probe, which does not matter here.
        if error.code != 403:
            raise
    return server.probed


class _Reviewer(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        self.server.probed |= request.get("name") == _PROBE
        spec = request["object"]["spec"]
        for mutate in self.server.mutations:
            mutate(spec)
        patch = b64encode(json.dumps([{"op": "replace", "path": "/spec", "value": spec}]).encode()).decode()
        response = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch}
        body = json.dumps(review | {"response": response}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
