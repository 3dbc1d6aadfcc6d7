"""Running a daemon outside the cluster with exactly the permissions that an installation grants."""

import json

import yaml

from upkeep.components.operator.children import access
from upkeep.components.operator.spec import parse_spec


def least_privileged_kubeconfig(cluster, **spec):
    """For a daemon with the scope that these fields of an `OperatorSpec` give."""
    installation = parse_spec(spec)
    home = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": installation.namespace}}
    listed = {"apiVersion": "v1", "kind": "List", "items": [home, *(child.manifest for child in access(installation))]}
    cluster.everywhere().kubectl("apply", "-f", "-", stdin=json.dumps(listed))
    return kubeconfig_of(cluster, installation.namespace, installation.name)


def kubeconfig_of(cluster, namespace, account):
    token = cluster.kubectl("create", "token", account, f"--namespace={namespace}", "--duration=3h").stdout.strip()
    settings = yaml.safe_load(cluster.kubeconfig.read_text())
    settings["users"][0]["user"] = {"token": token}
    path = cluster.kubeconfig.with_name(f"{namespace}.{account}-kubeconfig")
    path.write_text(yaml.safe_dump(settings))
    return path
