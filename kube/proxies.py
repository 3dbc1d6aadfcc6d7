"""Chooses the proxy to an API server as kubectl does, and connects through it."""

import os
import ssl
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from kubernetes.client.rest import should_bypass_proxies

from upkeep.kube.kubeconfig import KubeconfigError

# Go lets a SOCKS proxy look up the name, which urllib3 spells socks5h.
_SCHEMES = {"": "http", "http": "http", "https": "https", "socks5": "socks5h", "socks5h": "socks5h"}


def proxy_to(server: str, named: str | None) -> str | None:
    """Returns the proxy's URL: the kubeconfig's `proxy-url`, or else the environment's."""
    if not (proxy := named or _from_environment(server)):
        return None
    scheme, _, rest = proxy.rpartition("://")
    with suppress(KeyError, ValueError):
        parts = urlsplit(url := f"{_SCHEMES[scheme.lower()]}://{rest}")
        if parts.hostname and parts.port != 0 and rest.count("@") == parts.netloc.count("@"):
            return url
    # It is not quoted, since it may hold a password.
    raise KubeconfigError("the proxy must be an http, https or socks5 URL, with any / ? or # in its password escaped")


def pool_through(proxy: str | None, context: ssl.SSLContext, **options: Any) -> urllib3.PoolManager:
    options |= {"ssl_context": context, "cert_reqs": context.verify_mode}
    if not proxy:
        return urllib3.PoolManager(**options)
    parts = urlsplit(proxy)
    # Without the login, which the library would show in its errors.
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    name, password = unquote(parts.username or "") or None, unquote(parts.password or "")
    if parts.scheme == "socks5h":
        from urllib3.contrib.socks import SOCKSProxyManager

        return SOCKSProxyManager(address, name, password, **options)
    login = urllib3.make_headers(proxy_basic_auth=name and f"{name}:{password}".encode().decode("latin-1"))
    return urllib3.ProxyManager(address, proxy_headers=login, proxy_ssl_context=context, **options)


def _from_environment(server: str) -> str | None:
    parts = urlsplit(server)
    host = parts.hostname or ""
    with suppress(ValueError):
        if host == "localhost" or ip_address(host).is_loopback:
            return None
    # To Go, `*.name` and `.name` are the same, and neither covers `name` itself.
    entries = (entry.strip().lower().replace("*.", ".") for entry in _variable("no_proxy").split(","))
    exempt = ",".join(entry for entry in entries if entry != f".{host}")
    with_port = server if parts.port else f"//{parts.netloc}:{443 if parts.scheme == 'https' else 80}"
    return None if should_bypass_proxies(with_port, exempt) else _variable(f"{parts.scheme}_proxy")


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")
