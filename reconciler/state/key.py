"""The key that signs all state and encrypts the secrets in it."""

import base64
import logging
import secrets

from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import NAMESPACE, SECRET, Json, Ref
from upkeep.reconciler.decisions.errors import StartupError

FORMAT_VERSION = 1
FORMAT = "upkeep.dev/format"
KEY_SECRET = "upkeep-state-key"
STATE_OF = "upkeep.dev/state-of"
"""Label: the UID of the object."""

log = logging.getLogger(__name__)


def load_key(client: Client, namespace: str) -> str:
    """Reads the key, or generates it if there is no state that another key may have written."""
    ref = Ref(SECRET, namespace, KEY_SECRET)
    secret = client.get(ref)
    if secret is None and client.select(SECRET, namespace, STATE_OF):
        raise StartupError(
            f"namespace {namespace} holds state, but its key, Secret {KEY_SECRET}, is gone. Restore it, or"
            f" have all state rebuilt: kubectl delete secret -n {namespace} -l {STATE_OF}"
        )
    return _passphrase_in(secret or _store(client, ref, secrets.token_urlsafe(32)))


def keep_key(client: Client, namespace: str, passphrase: str) -> None:
    """Restores a deleted key, with its namespace. Raises `StartupError` if another key has replaced it."""
    ref = Ref(SECRET, namespace, KEY_SECRET)
    try:
        if (secret := client.get(ref)) is None:
            secret = _store(client, ref, passphrase)
            log.warning("Secret %s/%s was deleted, and is now restored", namespace, KEY_SECRET)
    except ApiError as error:
        log.debug("cannot check the key: %s", error)
        return
    if _passphrase_in(secret) != passphrase:
        raise StartupError(f"Secret {namespace}/{KEY_SECRET} now holds another key; start again to use it")


def _passphrase_in(secret: Json) -> str:
    try:
        passphrase = base64.b64decode(dig(secret, "data", "passphrase", default="")).decode()
    except ValueError:
        passphrase = ""
    if not passphrase or "\0" in passphrase:
        raise StartupError(f"Secret {secret['metadata']['namespace']}/{KEY_SECRET} has no text under `passphrase`")
    return passphrase


def _store(client: Client, ref: Ref, passphrase: str) -> Json:
    key = {
        "metadata": {"name": ref.name, "namespace": ref.namespace, "annotations": {FORMAT: str(FORMAT_VERSION)}},
        "immutable": True,
        "stringData": {"passphrase": passphrase},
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
