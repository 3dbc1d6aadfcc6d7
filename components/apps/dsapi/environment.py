"""The variables that DolphinScheduler's images read."""

import re
from typing import Any

from upkeep.components.apps.dsapi.spec import Datasource, DSApiSpec
from upkeep.components.schema.inputs import derive
from upkeep.components.schema.model import wire
from upkeep.components.workloads.inline_secrets import secret_mark
from upkeep.components.workloads.pods import verbatim
from upkeep.kube.types import Json

_PROFILES = {"postgresql": "postgresql", "mysql": "mysql", "mariadb": "mysql", "h2": "h2"}


def variables(spec: DSApiSpec, own_secret: str) -> list[Json]:
    """Returns the built-in variables. `own_secret` names the Secret that holds an inline password."""
    source = spec.datasource
    database = derive(profile, source.url)
    built_in = [
        *_literal("REGISTRY_ZOOKEEPER_CONNECT_STRING", spec.zookeeper_connect),
        *_literal("SPRING_DATASOURCE_DRIVER_CLASS_NAME", source.drive_name),
        *_literal("SPRING_DATASOURCE_URL", source.url),
        *_literal("SPRING_DATASOURCE_USERNAME", source.username),
        *_password(source, own_secret),
        # 3.1 derives the profile from the first; 3.2 reads only the second.
        *_literal("DATABASE", database),
        *_literal("SPRING_PROFILES_ACTIVE", database),
    ]
    if spec.log_pvc_name:
        built_in.append({"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}})
    return built_in


def profile(url: str) -> str:
    """Returns the Spring profile for a JDBC URL, also behind a wrapper such as `jdbc:aws-wrapper:mysql://`."""
    schemes = re.split(r"[:/]", url.lower())[1:3]
    return next((_PROFILES[scheme] for scheme in schemes if scheme in _PROFILES), "")


def password_mark(source: Datasource) -> Any:
    return secret_mark(source.password or "", source.username, source.url)


def _literal(name: str, value: Any) -> list[Json]:
    return [{"name": name, "value": verbatim(value)}] if value else []


def _password(source: Datasource, own_secret: str) -> list[Json]:
    if not (source.password or source.password_secret):
        return []
    selector = wire(source.password_secret) or {"name": own_secret, "key": "password"}
    return [{"name": "SPRING_DATASOURCE_PASSWORD", "valueFrom": {"secretKeyRef": selector}}]
