"""Matches a host against NO_PROXY as Go does. urllib and requests know neither `*.name` nor IPv6 ranges."""

import re
from contextlib import suppress
from ipaddress import ip_address, ip_network

_WITH_PORT = re.compile(r"(\[.*\]|[^:]*):(\d+)")


def is_exempt(host: str, port: int, no_proxy: str) -> bool:
    """Tells whether a host is reached without the proxy. Loopback always is."""
    rules = f"127.0.0.0/8,::1,{no_proxy}".lower().split(",")
    host = host.lower().strip("[]")
    return host == "localhost" or any(_matches(rule.strip(), host, port) for rule in rules)


def _matches(rule: str, host: str, port: int) -> bool:
    if rule == "*":
        return True
    if parts := _WITH_PORT.fullmatch(rule):
        if parts[2] != str(port):
            return False
        rule = parts[1]
    try:
        address = ip_address(host)
    except ValueError:
        if rule.startswith((".", "*.")):
            return host.endswith(rule.removeprefix("*"))
        return bool(rule) and f".{host}".endswith(f".{rule}")
    with suppress(ValueError):
        return address in ip_network(rule.strip("[]"), strict=False)
    return False
