"""Tells a plain Kubernetes object from an app, and finds its type without a cluster."""

import re
from typing import Any

from upkeep.components.registry import KINDS
from upkeep.components.schema.fields import DNS_LABEL, OBJECT_NAME
from upkeep.components.schema.model import InvalidSpecError, Problem, suggestion
from upkeep.kube.documents import dig
from upkeep.kube.types import NAMESPACE, Api

ENVIRONMENT = Api("upkeep.dev", "v1", "Environment", "environments", namespaced=False)
"""Only ever a file: it has no CRD."""

# Kubernetes' own kinds that people write. Those after the bar have no namespace.
_KINDS = {
    "v1": "ConfigMap Endpoints LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota "
    "Secret Service ServiceAccount | Node PersistentVolume",
    "admissionregistration.k8s.io/v1": "| MutatingAdmissionPolicy MutatingAdmissionPolicyBinding "
    "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
    "ValidatingWebhookConfiguration",
    "apiextensions.k8s.io/v1": "| CustomResourceDefinition",
    "apiregistration.k8s.io/v1": "| APIService",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet |",
    "autoscaling/v2": "HorizontalPodAutoscaler |",
    "batch/v1": "CronJob Job |",
    "coordination.k8s.io/v1": "Lease |",
    "discovery.k8s.io/v1": "EndpointSlice |",
    "flowcontrol.apiserver.k8s.io/v1": "| FlowSchema PriorityLevelConfiguration",
    "networking.k8s.io/v1": "Ingress NetworkPolicy | IngressClass ServiceCIDR",
    "node.k8s.io/v1": "| RuntimeClass",
    "policy/v1": "PodDisruptionBudget |",
    "rbac.authorization.k8s.io/v1": "Role RoleBinding | ClusterRole ClusterRoleBinding",
    "scheduling.k8s.io/v1": "| PriorityClass",
    "storage.k8s.io/v1": "| CSIDriver StorageClass VolumeAttributesClass",
}
_OLDER_VERSIONS = {"autoscaling/v1"}


def _api(api_version: str, kind: str, *, namespaced: bool) -> Api:
    group, _, version = api_version.rpartition("/")
    plural = re.sub(r"(?<=[^aeiou])ys$", "ies", re.sub(r"sss$", "sses", f"{kind.lower()}s"))
    return Api(group, version, kind, "endpoints" if kind == "Endpoints" else plural, namespaced)


BUILT_IN = {
    kind: _api(api_version, kind, namespaced=not side)
    for api_version, listed in _KINDS.items()
    for side, kinds in enumerate(listed.split("|"))
    for kind in kinds.split()
}


def is_built_in(api: Api) -> bool:
    return api.kind in BUILT_IN and BUILT_IN[api.kind].group == api.group


def is_plain(data: Any) -> bool:
    """Tells whether a manifest is someone else's. What looks like a slip in one of upkeep's is not."""
    kind, group = dig(data, "kind"), str(dig(data, "apiVersion")).rpartition("/")[0]
    ours = [*(known.api for known in KINDS.values()), ENVIRONMENT]
    if not isinstance(kind, str) or kind.lower() in {api.kind.lower() for api in (*ours, NAMESPACE)}:
        return False
    if kind in BUILT_IN:
        return True
    if "." not in group and suggestion(kind, [api.kind for api in ours], cutoff=0.8):
        return False
    return not any(
        group == api.group or (_is_near(group, api.group, 0.7) and _is_near(kind, api.kind, 0.75)) for api in ours
    )


def plain_api(data: Any) -> Api:
    """Returns a plain object's type. Of a custom resource, the plural and the scope are guesses."""
    kind, api_version = data["kind"], data.get("apiVersion")
    group, _, version = str(api_version).rpartition("/")
    known, groups = BUILT_IN.get(kind), {api.group for api in BUILT_IN.values()}
    if known and (api_version == known.api_version or (str(api_version) in _OLDER_VERSIONS and group == known.group)):
        return _api(str(api_version), kind, namespaced=known.namespaced)
    # A CRD's group has a dot. It may reuse a name, as Knative's Service does.
    is_kubernetes = "." not in group or group in groups
    if known and (is_kubernetes or _is_near(group, known.group, 0.9)):
        raise InvalidSpecError(Problem(("apiVersion",), f"must be {known.api_version}"))
    if not (isinstance(api_version, str) and DNS_LABEL.fits(version) and (not group or OBJECT_NAME.fits(group))):
        raise InvalidSpecError(Problem(("apiVersion",), "must be a group and a version, such as cert-manager.io/v1"))
    hint = suggestion(kind, [*BUILT_IN, NAMESPACE.kind], cutoff=0.8)
    if "." not in group or (is_kubernetes and hint) or not re.fullmatch(r"[A-Z][A-Za-z0-9]*", kind):
        raise InvalidSpecError(Problem(("kind",), f"{api_version} has no such kind{hint}"))
    return _api(api_version, kind, namespaced=not re.fullmatch(r"Cluster[A-Z].*|.+Class", kind))


def takes_namespace(data: Any) -> bool:
    """Tells whether a manifest is of a namespaced type, as far as that is known."""
    if not is_plain(data):
        kind = KINDS.get(str(dig(data, "kind")))
        return bool(kind and kind.api.namespaced)
    try:
        return plain_api(data).namespaced
    except InvalidSpecError:
        return False


def _is_near(word: str, other: str, cutoff: float) -> bool:
    return bool(suggestion(word, [other], cutoff))
