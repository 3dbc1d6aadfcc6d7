"""Builds an Ingress that routes a host to a Service."""

from typing import Any

from upkeep.kube.documents import compact
from upkeep.kube.types import Json


def ingress_spec(host: Any, service: str, port: int | None, *, class_name: str | None, tls_secret: str | None) -> Json:
    backend = {"service": {"name": service, "port": {"number": port}}}
    return compact(
        ingressClassName=class_name,
        rules=[{"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}],
        tls=[{"hosts": [host], "secretName": tls_secret}] if tls_secret else None,
    )
