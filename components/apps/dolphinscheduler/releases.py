"""The differences between DolphinScheduler 3.1, 3.2 and 3.3. Only 3.1.1 was run; the rest was read."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    worker_needs_database: bool
    alert_needs_registry: bool
    """Without one, several alert servers send the same alert."""
    no_load_limit: tuple[str, str]
    """The variable, less its prefix, and the value with which a busy node does not stop a master or a worker."""
    storage_from_variables: bool
    """Otherwise only `conf/common.properties` sets the resource storage."""
    claim_storage_type: str
    s3_properties: tuple[str, ...]
    """For the access key, the secret key, the region, the bucket and the endpoint."""


_RESOURCE_AWS = tuple(
    f"resource.aws.{key}" for key in ("access.key.id", "secret.access.key", "region", "s3.bucket.name", "s3.endpoint")
)
_AWS_S3 = tuple(f"aws.s3.{key}" for key in ("access.key.id", "access.key.secret", "region", "bucket.name", "endpoint"))
_UNPROTECTED = ("SERVER_LOAD_PROTECTION_ENABLED", "false")

RELEASES = {
    (3, 1): Release(True, False, ("MAX_CPU_LOAD_AVG", "10000"), False, "HDFS", _RESOURCE_AWS),
    (3, 2): Release(False, True, _UNPROTECTED, True, "LOCAL", _RESOURCE_AWS),
    (3, 3): Release(False, True, _UNPROTECTED, True, "LOCAL", _AWS_S3),
}


def release(version: object) -> Release:
    """Returns the nearest release to an image's tag. One without a number, such as `latest`, is the newest."""
    found = re.match(r"v?(\d+)\.(\d+)", version) if isinstance(version, str) else None
    number = (int(found[1]), int(found[2])) if found else max(RELEASES)
    return RELEASES[min(max(number, min(RELEASES)), max(RELEASES))]
