import json
import subprocess
from base64 import b64encode

import pytest

from tests.support.upstream import Upstream
from upkeep.kube.connection import connect
from upkeep.sandbox.programs import kubernetes_bin


class Server:
    """An API server that only has a version, and a kubeconfig for it."""

    def __init__(self, upstream, folder):
        self.upstream, self.folder, self.kubeconfig = upstream, folder, folder / "config"
        upstream.files["/version"] = b'{"gitVersion": "v1.34.3"}'

    def configure(self, user=None, **cluster):
        own = {"server": self.upstream.url, "certificate-authority-data": b64encode(self.upstream.ca.encode()).decode()}
        given = own | {key.replace("_", "-"): value for key, value in cluster.items()}
        settings = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {key: value for key, value in given.items() if value}}],
            "users": [{"name": "u", "user": user or {"token": "t"}}],
        }
        self.kubeconfig.write_text(json.dumps(settings))

    def connect(self):
        return connect(kubeconfig=str(self.kubeconfig))

    def kubectl(self):
        command = [kubernetes_bin() / "kubectl", f"--kubeconfig={self.kubeconfig}", "get", "--raw", "/version"]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)

    @property
    def last_login(self):
        headers = self.upstream.requests[-1].headers.items()
        return sorted((name.lower(), value) for name, value in headers if name.startswith(("Auth", "Imp")))

    def plugin(self, script="", status=None, **fields):
        """Returns a user whose plugin prints what `issue` was last given."""
        self.issue(**status or {"token": "issued"})
        (file := self.folder / "plugin").write_text(
            f'#!/bin/sh\ncd {self.folder}\necho "$KUBERNETES_EXEC_INFO" | tr -d "\\n" >>runs\necho >>runs\n'
            f"{script}\ncat answer\n"
        )
        file.chmod(0o755)
        own = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "interactiveMode": "IfAvailable"}
        return {"exec": own | fields}

    def issue(self, **status):
        answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
        (self.folder / "answer").write_text(json.dumps(answer))

    @property
    def plugin_runs(self):
        file = self.folder / "runs"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


@pytest.fixture
def server(tmp_path, request):
    with Upstream(tls=True, client_certificates=getattr(request, "param", False)) as upstream:
        yield Server(upstream, tmp_path)
