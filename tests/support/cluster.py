"""A user's view of one namespace in a real cluster."""

import json
import subprocess
import uuid
from pathlib import Path

from tests.support.samples import WEB
from tests.support.waiting import until
from upkeep.components.kinds.crd import definitions
from upkeep.components.registry import KINDS
from upkeep.kube.connection import connect
from upkeep.kube.documents import condition, dig
from upkeep.kube.types import CRD, EVENT, NAMESPACE, POD, Ref
from upkeep.sandbox.programs import kubernetes_bin


class Cluster:
    def __init__(self, kubeconfig, namespace="default"):
        self.kubeconfig, self.namespace = Path(kubeconfig), namespace
        self.client = connect(kubeconfig=str(kubeconfig))

    def in_new_namespace(self, name):
        self.client.create(NAMESPACE, {"metadata": {"name": name}})
        return Cluster(self.kubeconfig, name)

    def everywhere(self):
        """A view whose kubectl takes manifests of any namespace."""
        return Cluster(self.kubeconfig, "")

    def kubectl(self, *arguments, stdin="", check=True):
        private = [
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={self.kubeconfig.parent / 'kubectl-cache'}",
        ]
        command = [kubernetes_bin() / "kubectl", *private, f"--namespace={self.namespace}", *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
        assert not check or done.returncode == 0, done.stderr
        return done

    def install_crds(self, *crds):
        listed = {
            "apiVersion": "v1",
            "kind": "List",
            "items": crds or definitions(KINDS.values()),
        }
        self.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=json.dumps(listed))
        until(lambda: all(condition(crd, "Established").get("status") == "True" for crd in self.select(CRD)))

    def await_garbage_collector(self, api):
        """It learns of a new type within 30 s. Until then, an orphaning delete may miss dependants of that type."""
        absent = {"apiVersion": "v1", "kind": "Namespace", "name": "absent", "uid": str(uuid.uuid4())}
        self.create(api, "unowned", {"ownerReferences": [absent]}, spec={})
        self.gone(api, "unowned")

    def ref(self, api, name):
        return Ref(api, self.namespace if api.namespaced else "", name)

    def host_of(self, name):
        """The host that `create` gives an app in place of the sample's."""
        return f"{name}.{self.namespace}.example.com"

    def create(self, api, name, metadata=None, **body):
        # Only one app of a cluster gets a host, and tests share both the cluster and the sample.
        if dig(body, "spec", "hostname") == WEB["hostname"]:
            body["spec"] = body["spec"] | {"hostname": self.host_of(name)}
        place = {"name": name, **({"namespace": self.namespace} if api.namespaced else {})}
        head = {"apiVersion": api.api_version, "kind": api.kind, "metadata": place | (metadata or {})}
        return self.client.create(api, head | body)

    def get(self, api, name):
        return self.client.get(self.ref(api, name))

    def select(self, api, selector=None):
        return self.client.select(api, self.namespace if api.namespaced else "", selector)

    def patch(self, api, name, **changes):
        return self.client.patch(self.ref(api, name), changes)

    def annotate(self, api, name, annotations):
        return self.patch(api, name, metadata={"annotations": annotations})

    def delete(self, api, name):
        self.client.delete(api, self.get(api, name))

    def gone(self, api, name):
        until(lambda: self.get(api, name) is None)

    def when(self, api, name, type_, reason=None, saying="", status="True", seconds=60):
        """The object, once its current generation has that condition."""

        def check():
            document = self.get(api, name)
            found = condition(document, type_)
            assert dig(document, "status", "observedGeneration") == document["metadata"]["generation"], found
            assert found.get("status") == status, found
            assert reason in (None, found["reason"]), found
            assert saying in found["message"], found
            return document

        return until(check, seconds)

    def ready(self, api, name, seconds=60):
        return self.when(api, name, "Ready", seconds=seconds)

    def events(self, name):
        """Returns upkeep's own events. The scheduler and the controllers record others on children of that name."""
        ours = (event for event in self.select(EVENT) if event["source"].get("component") == "upkeep")
        return [event for event in ours if event["involvedObject"]["name"] == name]

    def pod_uids(self, selector):
        return {uid(pod) for pod in self.select(POD, selector) if "deletionTimestamp" not in pod["metadata"]}


def uid(document):
    return document["metadata"]["uid"]


def version(document):
    return document["metadata"]["resourceVersion"]


def container(workload):
    return dig(workload, "spec", "template", default=workload)["spec"]["containers"][0]
