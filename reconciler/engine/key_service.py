"""Wraps each stack's data key with the daemon's, for Pulumi's `hashivault://` secrets provider.

The passphrase provider spends a million rounds of PBKDF2 in each run to slow the guessing of a person's
password. Our key is 256 random bits, which needs none.
"""

import base64
import hmac
import json
import os
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from upkeep.kube.types import Json

KEYS_URL = "hashivault://upkeep"
_PREFIX = "vault:v1:"
_NONCE_BYTES = 12


class KeyService(ThreadingHTTPServer):
    """Two calls of Vault's transit API, on loopback, for those who were given the token in `environment`."""

    def __init__(self, passphrase: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        # Stored state depends on this derivation and on the layout in `answer`.
        self._cipher = AESGCM(HKDF(SHA256(), 32, None, b"upkeep data keys 1").derive(passphrase.encode()))
        self.token = secrets.token_urlsafe(32)
        address = f"http://127.0.0.1:{self.server_port}"
        self.environment = {"VAULT_SERVER_URL": address, "VAULT_SERVER_TOKEN": self.token}
        threading.Thread(target=self.serve_forever, args=(3600,), daemon=True).start()

    def answer(self, path: str, request: Json) -> Json:
        if path == "/v1/transit/encrypt/upkeep":
            nonce = os.urandom(_NONCE_BYTES)
            wrapped = nonce + self._cipher.encrypt(nonce, base64.b64decode(request["plaintext"]), None)
            return {"ciphertext": _PREFIX + base64.b64encode(wrapped).decode()}
        if path == "/v1/transit/decrypt/upkeep":
            wrapped = base64.b64decode(request["ciphertext"].removeprefix(_PREFIX))
            key = self._cipher.decrypt(wrapped[:_NONCE_BYTES], wrapped[_NONCE_BYTES:], None)
            return {"plaintext": base64.b64encode(key).decode()}
        raise ValueError(path)


class _Handler(BaseHTTPRequestHandler):
    server: KeyService
    timeout = 10

    def do_PUT(self) -> None:
        if not hmac.compare_digest(self.headers.get("X-Vault-Token", "").encode(), self.server.token.encode()):
            return self._reply(403, {"errors": ["permission denied"]})
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            return self._reply(200, {"data": self.server.answer(self.path, request)})
        except (InvalidTag, KeyError, TypeError, ValueError):
            return self._reply(400, {"errors": ["this is no key that the daemon's key wrapped"]})

    def _reply(self, code: int, document: Json) -> None:
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        """Logs nothing."""
