"""The default StorageClass: the sandbox's driver, with a folder on the node behind each volume."""

import shutil
import sys
import time
from pathlib import Path

from tests.e2e.node import network
from upkeep.sandbox.api import Api, ApiError
from upkeep.sandbox.node import storage

_FOLDERS = Path("/var/lib/volumes")
_SECONDS_BETWEEN_PASSES = 0.25


class _WithFolders(Api):
    """Makes and removes a folder as the driver makes and removes its volume."""

    def ensure(self, collection, body):
        if collection.endswith("/persistentvolumes"):
            folder = _FOLDERS / body["spec"].pop("csi")["volumeHandle"]
            # Root's and closed to others' writes, like a new disk.
            folder.mkdir(mode=0o755, parents=True, exist_ok=True)
            here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [network.NAME]}
            # Not `hostPath`, to which the kubelet does not apply fsGroup.
            body["spec"]["local"] = {"path": str(folder)}
            body["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}}
        super().ensure(collection, body)

    def delete(self, resource, obj):
        super().delete(resource, obj)
        shutil.rmtree(_FOLDERS / obj["metadata"]["name"], ignore_errors=True)


def provision(api):
    storage.register(api)
    steps = {"persistentvolumeclaims": storage.advance_claim, "persistentvolumes": storage.advance_volume}
    while True:
        for resource, advance in steps.items():
            try:
                for item in api.get(f"/api/v1/{resource}")["items"]:
                    advance(api, item)
            except ApiError as error:  # The next pass tries again.
                print(error, flush=True)
        time.sleep(_SECONDS_BETWEEN_PASSES)


if __name__ == "__main__":
    provision(_WithFolders(sys.argv[1], Path(sys.argv[2])))
