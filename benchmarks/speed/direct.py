"""A kopf operator that applies the same children itself, with no engine, and does not wait for the rollout."""

from typing import Any

import kopf
from kubernetes import client, config, dynamic

from benchmarks.speed.peers import KIND, ready_status

config.load_kube_config()
api = dynamic.DynamicClient(client.ApiClient())
RESOURCE = (KIND.api.group, KIND.api.version, KIND.api.plural)


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    settings.posting.enabled = False
    # The CRD would prune what kopf keeps in the status.
    settings.persistence.progress_storage = kopf.AnnotationsProgressStorage()


@kopf.on.create(*RESOURCE)
@kopf.on.update(*RESOURCE)
def converge(body: kopf.Body, patch: kopf.Patch, **_: Any) -> None:
    document = dict(body)
    for child in KIND.children(KIND.parse(document)):
        kopf.append_owner_reference(child.manifest)
        resource = api.resources.get(api_version=child.api.api_version, kind=child.api.kind)
        resource.server_side_apply(child.manifest, field_manager="kopf", force_conflicts=True)
    patch.status.update(ready_status(document))
