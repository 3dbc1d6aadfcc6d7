"""Real Traefik as the cluster's ingress controller."""

from contextlib import suppress

import urllib3

from tests.e2e.node import requirements
from tests.support.cluster import Cluster
from tests.support.samples import open_crd
from tests.support.waiting import until
from upkeep.kube.types import POD, SERVICE, SERVICE_ACCOUNT, Api

# Its CRD provider routes nothing until it can list every one of these.
_KINDS = (
    "IngressRoute",
    "IngressRouteTCP",
    "IngressRouteUDP",
    "Middleware",
    "MiddlewareTCP",
    "ServersTransport",
    "ServersTransportTCP",
    "TLSOption",
    "TLSStore",
    "TraefikService",
)
APIS = {kind: Api("traefik.io", "v1alpha1", kind, f"{kind.lower()}s") for kind in _KINDS}

_RBAC = "rbac.authorization.k8s.io"
_CLUSTER_ROLE = Api(_RBAC, "v1", "ClusterRole", "clusterroles", namespaced=False)
_INGRESS_CLASS = Api("networking.k8s.io", "v1", "IngressClass", "ingressclasses", namespaced=False)
_PORT = 8000
_FLAGS = (
    f"--entrypoints.web.address=:{_PORT}",
    "--providers.kubernetesingress",
    "--providers.kubernetescrd.allowcrossnamespace",
    "--providers.providersthrottleduration=100ms",
    "--global.checknewversion=false",
    "--global.sendanonymoususage=false",
)


class Traefik:
    def __init__(self, node):
        self.cluster = cluster = Cluster(node.kubeconfig).in_new_namespace("traefik")
        cluster.install_crds(*map(open_crd, APIS.values()))
        default = {"annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}}
        cluster.create(_INGRESS_CLASS, "traefik", default, spec={"controller": "traefik.io/ingress-controller"})
        self._let_it_read()

        program, labels = str(requirements.traefik()), {"app": "traefik"}
        image = node.image("traefik", programs=[program], entrypoint=[program])
        container = {"name": "traefik", "image": image, "imagePullPolicy": "Never", "args": _FLAGS}
        pod = {"serviceAccountName": "traefik", "containers": [container]}
        cluster.create(POD, "traefik", {"labels": labels}, spec=pod)
        exposure = {"type": "NodePort", "selector": labels, "ports": [{"port": _PORT}]}
        service = cluster.create(SERVICE, "traefik", spec=exposure)
        self.url = f"http://{node.ip}:{service['spec']['ports'][0]['nodePort']}"
        until(self._answers, 120)

    def request(self, host, path="/", headers=None, method="GET", body=None):
        """One request. A redirect is returned, not followed."""
        headers = {"Host": host, **(headers or {})}
        return urllib3.request(method, self.url + path, body=body, headers=headers, retries=False, timeout=40)

    def _let_it_read(self):
        groups = ["", "discovery.k8s.io", "networking.k8s.io", "traefik.io"]
        rule = {"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list", "watch"]}
        self.cluster.create(SERVICE_ACCOUNT, "traefik")
        self.cluster.create(_CLUSTER_ROLE, "traefik", rules=[rule])
        binding = ("clusterrolebinding", "traefik", "--clusterrole=traefik", "--serviceaccount=traefik:traefik")
        self.cluster.kubectl("create", *binding)

    def _answers(self):
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", self.url, retries=False, timeout=1).status == 404
