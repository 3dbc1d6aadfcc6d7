"""Chooses a request's proxy and TLS settings."""

import ssl
import threading
from contextlib import suppress
from tempfile import NamedTemporaryFile
from urllib.request import getproxies, proxy_bypass

import urllib3

from upkeep.helm import limits
from upkeep.helm.errors import HelmError
from upkeep.helm.source import Source
from upkeep.helm.transport import urls
from upkeep.helm.transport.connections import guarded, permitted_addresses
from upkeep.helm.transport.no_proxy import is_exempt


class Routes:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._managers: dict[tuple[str, bool, bool], urllib3.PoolManager] = {}

    def to(self, origin: urls.Origin, *, identified: bool) -> urllib3.PoolManager:
        """Returns the connection pool for an origin. It presents the client certificate only if `identified`."""
        scheme, host, _ = origin
        if proxy := self._source.proxy or _proxy_from_environment(origin):
            # The proxy makes this connection, and may know names that we cannot resolve.
            with suppress(OSError):
                permitted_addresses(host)
        key = (proxy, scheme == "https", identified and bool(self._source.certificate or self._source.key))
        with self._lock:
            if key not in self._managers:
                self._managers[key] = guarded(self._manager(*key))
            return self._managers[key]

    def close(self) -> None:
        with self._lock:
            for manager in self._managers.values():
                manager.clear()

    def _manager(self, proxy: str, tls: bool, identified: bool) -> urllib3.PoolManager:
        context = _context(self._source, identified) if tls else None
        if not proxy:
            return urllib3.PoolManager(maxsize=limits.CONNECTIONS, ssl_context=context)
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        try:
            login = urls.basic(*urls.login_of(proxy))
            return urllib3.ProxyManager(
                urls.without_login(proxy),
                proxy_headers={"Proxy-Authorization": login} if login else None,
                proxy_ssl_context=_context(self._source, False) if proxy.startswith("https:") else None,
                maxsize=limits.CONNECTIONS,
                ssl_context=context,
            )
        except ValueError:
            raise HelmError("the proxy is not an http:// or https:// URL") from None


def _proxy_from_environment(origin: urls.Origin) -> str:
    scheme, host, port = origin
    proxies = getproxies()
    # Without NO_PROXY, `proxy_bypass` knows the exceptions in the settings of macOS.
    exempt = is_exempt(host, port, proxies.get("no", "")) or ("no" not in proxies and proxy_bypass(host))
    return "" if exempt else proxies.get(scheme, "")


def _context(source: Source, identified: bool) -> ssl.SSLContext:
    # A private CA adds to the system's, because a private index often points at public storage.
    context = ssl.create_default_context()
    # Python 3.13 would refuse a CA without a key identifier, which Helm accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if source.insecure_skip_tls_verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if source.ca:
        try:
            context.load_verify_locations(cadata=source.ca.encode("ascii", "ignore").decode())
        except (ssl.SSLError, ValueError):
            raise HelmError("the CA is not a certificate in PEM form") from None
    if identified:
        # OpenSSL takes a key only from a file, and would ask the terminal for a missing passphrase.
        with NamedTemporaryFile("w", encoding="utf-8") as file:
            print(source.certificate, source.key, sep="\n", file=file, flush=True)
            try:
                context.load_cert_chain(file.name, password="")
            except ssl.SSLError:
                raise HelmError("the client certificate and key are not a matching, unencrypted PEM pair") from None
    return context
