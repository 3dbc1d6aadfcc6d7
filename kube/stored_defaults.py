"""Tells a value that a person wrote from one that a CRD's default put into a stored object."""

import json

from upkeep.kube.documents import dig
from upkeep.kube.types import Json

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def is_stored_default(document: Json, field: str) -> bool:
    """Tells whether the object's records show that no one wrote this field of its spec.

    A server-side apply owns only what it sent. Any other write owns the defaults too, but `kubectl apply` keeps a copy.
    """
    entries = dig(document, "metadata", "managedFields")
    if not entries:
        return False
    owners = {entry.get("manager") for entry in entries if dig(entry, "fieldsV1", "f:spec", f"f:{field}") is not None}
    if owners != {"kubectl-client-side-apply"}:
        return not owners
    try:
        applied = json.loads(dig(document, "metadata", "annotations", _LAST_APPLIED, default=""))
    except ValueError:
        return False
    return dig(applied, "spec", field) is None
