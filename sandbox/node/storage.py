"""A storage driver with no storage. It provisions, grows and deletes volumes; Kubernetes binds them."""

from upkeep.sandbox.api import Api, Json

PROVISIONER = "sandbox.upkeep.dev"

_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


def register(api: Api) -> None:
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    metadata = {"name": "standard", "annotations": default}
    api.ensure(_CLASSES, {"metadata": metadata, "provisioner": PROVISIONER, "allowVolumeExpansion": True})


def advance_claim(api: Api, claim: Json) -> None:
    metadata, spec, status = claim["metadata"], claim["spec"], claim["status"]
    # The controller manager sets this once the claim's class exists and it is time to provision.
    provisioner = metadata.get("annotations", {}).get("volume.kubernetes.io/storage-provisioner")
    if provisioner != PROVISIONER or "deletionTimestamp" in metadata:
        return
    size = {"storage": spec["resources"]["requests"]["storage"]}
    if "volumeName" not in spec:
        policy = api.get(f"{_CLASSES}/{spec['storageClassName']}")["reclaimPolicy"]
        api.ensure("/api/v1/persistentvolumes", _volume(claim, size, policy))
    elif status["phase"] == "Bound" and status.get("capacity") != size:
        volume = api.get(f"/api/v1/persistentvolumes/{spec['volumeName']}")
        volume["spec"]["capacity"] = size
        # Unconditional: a conflict on the volume would bring no new event for the claim.
        del volume["metadata"]["resourceVersion"]
        api.replace("persistentvolumes", volume)
        api.set_status("persistentvolumeclaims", claim, status | {"capacity": size})


def advance_volume(api: Api, volume: Json) -> None:
    metadata = volume["metadata"]
    if (
        metadata.get("annotations", {}).get(_PROVISIONED_BY) == PROVISIONER
        and volume["status"]["phase"] == "Released"
        and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        and "deletionTimestamp" not in metadata
    ):
        api.delete("persistentvolumes", volume)


def _volume(claim: Json, size: Json, reclaim_policy: str) -> Json:
    metadata, spec = claim["metadata"], claim["spec"]
    name = f"pvc-{metadata['uid']}"
    reference = {key: metadata[key] for key in ("namespace", "name", "uid")}
    return {
        "metadata": {"name": name, "annotations": {_PROVISIONED_BY: PROVISIONER}},
        "spec": {
            "capacity": size,
            "accessModes": spec["accessModes"],
            "volumeMode": spec["volumeMode"],
            "storageClassName": spec["storageClassName"],
            "persistentVolumeReclaimPolicy": reclaim_policy,
            "claimRef": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", **reference},
            "csi": {"driver": PROVISIONER, "volumeHandle": name},
        },
    }
