"""The permissions that docs/daemon.md lists, and no others. The shared daemon runs with these."""

import yaml

from upkeep.components.api import (
    CLAIM,
    CONFIG_MAP,
    CRD,
    EVENT,
    LEASE,
    NODE,
    POD,
    ROLE,
    ROLE_BINDING,
    SECRET,
    SERVICE_ACCOUNT,
    STORAGE_CLASS,
    Api,
)
from upkeep.components.helmrepo.names import RELEASE, WORKSPACE
from upkeep.components.kinds import KINDS

CLUSTER_ROLE = Api(ROLE.group, "v1", "ClusterRole", "clusterroles", namespaced=False)
CLUSTER_ROLE_BINDING = Api(ROLE.group, "v1", "ClusterRoleBinding", "clusterrolebindings", namespaced=False)
READ = ["get", "list", "watch"]


def rule(api, verbs, subresource=""):
    return {"apiGroups": [api.group], "resources": [api.plural + subresource], "verbs": verbs}


def least_privileged_kubeconfig(cluster):
    rules = [rule(EVENT, [*READ, "create", "patch"])]
    rules += [rule(api, READ) for api in (CLAIM, CONFIG_MAP, CRD, NODE, POD, SECRET, STORAGE_CLASS, RELEASE, WORKSPACE)]
    for kind in KINDS.values():
        rules += [
            rule(kind.api, [*READ, "patch"]),
            *(rule(kind.api, ["update"], sub) for sub in ("/status", "/finalizers")),
        ]
        rules += [rule(api, [*READ, "create", "patch", "delete"]) for api in (*kind.child_apis, *kind.record_apis)]
        for api in kind.record_apis:
            rules += [rule(api, ["patch"], "/status"), rule(api, ["update"], "/finalizers"), rule(kind.api, ["delete"])]

    home = cluster.in_new_namespace("upkeep-system")
    home.create(SERVICE_ACCOUNT, "upkeep")
    subjects = [{"kind": "ServiceAccount", "name": "upkeep", "namespace": home.namespace}]
    state_rules = [rule(SECRET, [*READ, "create", "update", "delete"]), rule(LEASE, ["get", "create", "update"])]
    for role, binding, granted in ((CLUSTER_ROLE, CLUSTER_ROLE_BINDING, rules), (ROLE, ROLE_BINDING, state_rules)):
        home.create(role, "upkeep", rules=granted)
        home.create(binding, "upkeep", subjects=subjects, roleRef={"kind": role.kind, "name": "upkeep"})

    settings = yaml.safe_load(cluster.kubeconfig.read_text())
    settings["users"][0]["user"] = {"token": home.kubectl("create", "token", "upkeep", "--duration=3h").stdout.strip()}
    path = cluster.kubeconfig.with_name("daemon-kubeconfig")
    path.write_text(yaml.safe_dump(settings))
    return path
