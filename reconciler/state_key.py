"""The key that seals all state and encrypts the secrets in it."""

import base64
import secrets

from upkeep.components.api import NAMESPACE, SECRET, Json
from upkeep.components.child import Ref
from upkeep.components.documents import dig
from upkeep.kube.client import ApiError, Client
from upkeep.reconciler.errors import StartupError

FORMAT_VERSION = 1
FORMAT = "upkeep.dev/format"
KEY_SECRET = "upkeep-state-key"
STATE_OF = "upkeep.dev/state-of"
"""Label: the UID of the object."""


def load_key(client: Client, namespace: str) -> str:
    """It is generated once, and never while there is state that another key may have written."""
    ref = Ref(SECRET, namespace, KEY_SECRET)
    secret = client.get(ref) or _generate(client, ref)
    try:
        passphrase = base64.b64decode(dig(secret, "data", "passphrase", default="")).decode()
    except ValueError:
        passphrase = ""
    if not passphrase or "\0" in passphrase:
        raise StartupError(f"Secret {namespace}/{KEY_SECRET} has no text under `passphrase`")
    return passphrase


def _generate(client: Client, ref: Ref) -> Json:
    if client.select(SECRET, ref.namespace, STATE_OF):
        raise StartupError(
            f"namespace {ref.namespace} holds state, but its key, Secret {KEY_SECRET}, is gone. Restore it, or"
            f" have all state rebuilt: kubectl delete secret -n {ref.namespace} -l {STATE_OF}"
        )
    key = {
        "metadata": {"name": ref.name, "namespace": ref.namespace, "annotations": {FORMAT: str(FORMAT_VERSION)}},
        "immutable": True,
        "stringData": {"passphrase": secrets.token_urlsafe(32)},
    }
    # A Role in an existing namespace is enough, so the namespace is made only when found missing.
    try:
        return _create_or_get(client, ref, key)
    except ApiError as error:
        if error.code != 404:
            raise
    _create_or_get(client, Ref(NAMESPACE, "", ref.namespace), {"metadata": {"name": ref.namespace}})
    return _create_or_get(client, ref, key)


def _create_or_get(client: Client, ref: Ref, document: Json) -> Json:
    try:
        return client.create(ref.api, document)
    except ApiError as error:
        if error.code == 409 and (theirs := client.get(ref)):
            return theirs
        raise
