"""Keeps each stack's checkpoint in a Secret. The cluster is the truth; this is a cache."""

import base64
import gzip
import hmac
import json
import logging
import secrets
from dataclasses import dataclass, field
from typing import NamedTuple

from upkeep.components.api import NAMESPACE, SECRET, Json
from upkeep.components.child import Ref
from upkeep.components.documents import compact, dig, digest
from upkeep.kube.client import ApiError, Client
from upkeep.reconciler.checkpoint import recorded_children
from upkeep.reconciler.errors import BlockedError, StartupError
from upkeep.reconciler.subject import Subject, title

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
KEY_SECRET = "upkeep-state-key"
STATE_OF = "upkeep.dev/state-of"
"""Label: the UID of the object."""
SUBJECT = "upkeep.dev/subject"
_FORMAT = "upkeep.dev/format"
_UNREADABLE = "-unreadable"
_KEY_ID = "upkeep.dev/key-id"
_STAMP = ("upkeep.dev/fingerprint", "upkeep.dev/sync-request", "upkeep.dev/refusal")


class Stamp(NamedTuple):
    """The inputs of the last run that need not be repeated."""

    fingerprint: str
    sync_request: str
    refusal: str = ""
    """Why the API server found those inputs invalid, if it did."""


@dataclass(frozen=True)
class StoredState:
    stack: str
    """Empty for the object's main stack."""
    secret: Json | None = None
    checkpoint: Json | None = None
    stamp: Stamp | None = None
    recorded: dict[Ref, Json] = field(default_factory=dict)
    """Each child's entry in the checkpoint."""


def stamp_of(secret: Json | None) -> Stamp | None:
    annotations = dig(secret, "metadata", "annotations", default={})
    return Stamp(*(annotations.get(key, "") for key in _STAMP)) if _STAMP[0] in annotations else None


def stack_of(secret: Json) -> str | None:
    """None for a copy that was set aside."""
    name, prefix = secret["metadata"]["name"], _secret_name(secret["metadata"]["labels"][STATE_OF], "")
    return None if name.endswith(_UNREADABLE) else str(name.removeprefix(prefix).removeprefix("-"))


def _secret_name(uid: str, stack: str) -> str:
    return f"upkeep-state-{uid}-{stack}".removesuffix("-")


class StateStore:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace = client, namespace
        self.passphrase = self._load_key()
        self._key_id = digest(self.passphrase)[:12]

    def load(self, subject: Subject, stack: str = "") -> StoredState:
        secret = self._client.get(Ref(SECRET, self._namespace, _secret_name(subject.uid, stack)))
        if secret is None:
            return StoredState(stack)
        self._require_ours(secret)
        packed = base64.b64decode(dig(secret, "data", "checkpoint", default=""))
        if not hmac.compare_digest(self._seal(packed), dig(secret, "data", "seal", default="")):
            self._set_aside(subject, secret)
            return StoredState(stack, secret)
        checkpoint = json.loads(gzip.decompress(packed))
        recorded = recorded_children(checkpoint, [*subject.kind.child_apis, *subject.kind.record_apis])
        return StoredState(stack, secret, checkpoint, stamp_of(secret), recorded)

    def save(self, subject: Subject, loaded: StoredState, checkpoint: Json, stamp: Stamp | None) -> None:
        """Fails with 409 if someone else has written the state since it was `loaded`."""
        packed = gzip.compress(json.dumps(checkpoint, separators=(",", ":")).encode(), compresslevel=6)
        annotations = {_FORMAT: str(FORMAT_VERSION), _KEY_ID: self._key_id}
        annotations |= {key: value for key, value in zip(_STAMP, stamp or (), strict=False) if value}
        data = {"checkpoint": base64.b64encode(packed).decode(), "seal": self._seal(packed)}
        self._write(subject, _secret_name(subject.uid, loaded.stack), annotations, data, loaded.secret)

    def discard(self, uid: str, stack: str | None = None) -> None:
        """The state of one stack, or all of the object's."""
        name = None if stack is None else f"metadata.name={_secret_name(uid, stack)}"
        for secret in self._client.select(SECRET, self._namespace, f"{STATE_OF}={uid}", name):
            self._client.delete(SECRET, secret)

    def _require_ours(self, secret: Json) -> None:
        annotations = dig(secret, "metadata", "annotations", default={})
        place = f"{self._namespace}/{secret['metadata']['name']}"
        version = annotations.get(_FORMAT, "")
        if version.isdecimal() and int(version) > FORMAT_VERSION:
            message = f"the state in Secret {place} has format {version}, and this upkeep reads up to {FORMAT_VERSION}"
            raise BlockedError("StateTooNew", f"{message}; upgrade upkeep")
        if annotations.get(_KEY_ID, self._key_id) != self._key_id:
            message = f"the state in Secret {place} was encrypted with another key"
            raise BlockedError("WrongKey", f"{message}; restore {KEY_SECRET} and restart, or delete the state")

    def _set_aside(self, subject: Subject, secret: Json) -> None:
        name = f"{secret['metadata']['name']}{_UNREADABLE}"
        log.warning("%s: its state cannot be read; keeping it as Secret %s and rebuilding", title(subject.ref), name)
        earlier = self._client.get(Ref(SECRET, self._namespace, name))
        self._write(subject, name, {}, secret.get("data", {}), earlier)

    def _write(self, subject: Subject, name: str, annotations: Json, data: Json, old: Json | None) -> None:
        ref = subject.ref
        metadata = compact(
            name=name,
            namespace=self._namespace,
            resourceVersion=dig(old, "metadata", "resourceVersion"),
            labels={STATE_OF: subject.uid},
            annotations={SUBJECT: f"{ref.api.kind}/{ref.namespace}/{ref.name}", **annotations},
        )
        write = self._client.replace if old else self._client.create
        write(SECRET, {"metadata": metadata, "data": data})

    def _seal(self, packed: bytes) -> str:
        return base64.b64encode(hmac.digest(self.passphrase.encode(), packed, "sha256")).decode()

    def _load_key(self) -> str:
        ref = Ref(SECRET, self._namespace, KEY_SECRET)
        secret = self._client.get(ref) or self._generate_key(ref)
        try:
            return base64.b64decode(secret["data"]["passphrase"]).decode()
        except (KeyError, ValueError):
            raise StartupError(f"Secret {self._namespace}/{KEY_SECRET} has no text under `passphrase`") from None

    def _generate_key(self, ref: Ref) -> Json:
        if self._client.select(SECRET, self._namespace, STATE_OF):
            raise StartupError(
                f"namespace {self._namespace} holds state, but its key, Secret {KEY_SECRET}, is gone. Restore it, or"
                f" have all state rebuilt: kubectl delete secret -n {self._namespace} -l {STATE_OF}"
            )
        key = {
            "metadata": {
                "name": ref.name,
                "namespace": ref.namespace,
                "annotations": {_FORMAT: str(FORMAT_VERSION)},
            },
            "immutable": True,
            "stringData": {"passphrase": secrets.token_urlsafe(32)},
        }
        # A Role in an existing namespace is enough, so the namespace is made only when found missing.
        try:
            return self._create_or_get(ref, key)
        except ApiError as error:
            if error.code != 404:
                raise
        self._create_or_get(Ref(NAMESPACE, "", ref.namespace), {"metadata": {"name": ref.namespace}})
        return self._create_or_get(ref, key)

    def _create_or_get(self, ref: Ref, document: Json) -> Json:
        try:
            return self._client.create(ref.api, document)
        except ApiError as error:
            if error.code == 409 and (theirs := self._client.get(ref)):
                return theirs
            raise
