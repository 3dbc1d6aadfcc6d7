"""Sends requests to the API server as a kubeconfig's user: TLS, the proxy, credentials and impersonation."""

import ssl
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote

import urllib3
from kubernetes.utils.keepalive import tcp_keepalive_socket_options

from upkeep.kube.credentials import Credential, Credentials, content
from upkeep.kube.errors import ApiError
from upkeep.kube.kubeconfig import KubeconfigError
from upkeep.kube.proxies import pool_through, proxy_to
from upkeep.kube.types import Json


class Transport:
    """Takes a kubeconfig's entries, and raises `KubeconfigError` for what it cannot honour. Safe between threads."""

    def __init__(self, cluster: Json, user: Json, reread: Callable[[], Json | None] = lambda: None) -> None:
        if not (server := cluster.get("server")):
            raise KubeconfigError("its cluster has no server")
        self.server: str = (server if "://" in server else f"http://{server}").rstrip("/")
        self.user_agent = "upkeep"
        self._cluster, self._proxy = cluster, proxy_to(self.server, cluster.get("proxy-url"))
        self._authority = content(cluster, "certificate-authority")
        if not isinstance(insecure := cluster.get("insecure-skip-tls-verify") or False, bool):
            raise KubeconfigError("`insecure-skip-tls-verify` must be true or false, without quotes")
        if insecure and self._authority:
            raise KubeconfigError("its cluster has both `insecure-skip-tls-verify` and a certificate authority")
        # Like kubectl, it sends no credential in clear.
        if not self.server.startswith("https://"):
            user, reread = {key: user[key] for key in user if key.partition("-")[0] == "as"}, lambda: None
        _impersonation(user)
        self._credentials, self._lock = Credentials(cluster, user, reread), threading.Lock()
        self._certificate = self._credentials.first.certificate
        self._pool = self._new_pool(self._certificate)

    def send(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None, timeout: urllib3.Timeout
    ) -> urllib3.BaseHTTPResponse:
        """Returns the reply, with its body unread. After a 401 it tries once more, if there is a new credential."""

        def attempt(credential: Credential) -> urllib3.BaseHTTPResponse:
            pool, sent = self._pool_with(credential), self._headers(credential) | headers
            return pool.urlopen(
                method, self.server + path, False, body=body, headers=sent, timeout=timeout, preload_content=False
            )

        try:
            response = attempt(credential := self._credentials.current())
            if response.status == 401 and self._credentials.renew(credential):
                discard(response)
                response = attempt(self._credentials.current())
        except KubeconfigError as error:
            raise ApiError(401, f"cannot renew the kubeconfig's credentials: {error}") from None
        return response

    def _headers(self, credential: Credential) -> urllib3.HTTPHeaderDict:
        login = {"Authorization": credential.authorization} if credential.authorization else {}
        return _impersonation(self._credentials.user) | login | {"User-Agent": self.user_agent}

    def _pool_with(self, credential: Credential) -> urllib3.PoolManager:
        """Returns connections that were opened with the credential's certificate."""
        with self._lock:
            if credential.certificate != self._certificate:
                # The last pair serves on while a new certificate waits for its key.
                with suppress(KubeconfigError):
                    self._pool, self._certificate = self._new_pool(credential.certificate), credential.certificate
            return self._pool

    def _new_pool(self, certificate: bytes) -> urllib3.PoolManager:
        context = self._tls(certificate)
        return pool_through(
            self._proxy,
            context,
            server_hostname=self._cluster.get("tls-server-name"),
            socket_options=tcp_keepalive_socket_options(),
            maxsize=64,
            # One retry covers a kept-alive connection that the server has closed; the loop does the rest.
            retries=urllib3.Retry(total=1, redirect=False, respect_retry_after_header=False),
        )

    def _tls(self, certificate: bytes) -> ssl.SSLContext:
        """Returns settings that accept what Go accepts.

        Python's default ones, from 3.13, refuse a CA without key identifiers, as older EKS and GKE clusters have.
        """
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            if self._cluster.get("insecure-skip-tls-verify"):
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
                urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
            elif self._authority:
                context.load_verify_locations(cadata=self._authority.decode("ascii", "ignore"))
            else:
                context.load_default_certs()
        except ssl.SSLError:
            raise KubeconfigError("its certificate authority is not a certificate in PEM") from None
        if certificate:
            try:
                # The library takes a key only from a file.
                with tempfile.NamedTemporaryFile(buffering=0) as file:
                    file.write(certificate)
                    context.load_cert_chain(file.name, password="")
            except OSError as error:
                raise KubeconfigError(f"its client certificate and key cannot be loaded: {error.strerror}") from None
        return context


def discard(response: urllib3.BaseHTTPResponse) -> None:
    response.close()
    response.release_conn()


def _impersonation(user: Json) -> urllib3.HTTPHeaderDict:
    pairs = [("User", user.get("as")), ("Uid", user.get("as-uid"))]
    extras = {f"Extra-{quote(key, safe='')}": values for key, values in (user.get("as-user-extra") or {}).items()}
    for name, values in ({"Group": user.get("as-groups") or []} | extras).items():
        if not isinstance(values, list):
            raise KubeconfigError("`as-groups` and each value of `as-user-extra` must be a list")
        pairs += [(name, value) for value in values]
    if not all(str(value).isprintable() for _, value in pairs):
        raise KubeconfigError("a name to impersonate has a line break or a stray character")
    if not user.get("as") and any(value for _, value in pairs):
        raise KubeconfigError("`as-uid`, `as-groups` and `as-user-extra` need `as`")
    # Go sends UTF-8, and Python's library takes the bytes as Latin-1.
    return urllib3.HTTPHeaderDict(
        [(f"Impersonate-{name}", str(value).encode().decode("latin-1")) for name, value in pairs if value]
    )
