"""Renders a ServiceAccount with permissions in the app's namespace."""

from typing import Any

from upkeep.components.core.app import App
from upkeep.components.core.child import Child
from upkeep.kube.types import ROLE, ROLE_BINDING, SERVICE_ACCOUNT, Json

TYPES = (ROLE, ROLE_BINDING, SERVICE_ACCOUNT)


def service_account(app: App[Any], name: str, rules: list[Json]) -> list[Child]:
    """Returns a ServiceAccount, a Role and a RoleBinding, all of that name."""
    subject = {"kind": SERVICE_ACCOUNT.kind, "name": name}
    reference = {"apiGroup": ROLE.group, "kind": ROLE.kind, "name": name}
    return [
        Child(SERVICE_ACCOUNT, app.manifest(SERVICE_ACCOUNT, name)),
        Child(ROLE, app.manifest(ROLE, name, rules=rules)),
        Child(ROLE_BINDING, app.manifest(ROLE_BINDING, name, roleRef=reference, subjects=[subject])),
    ]
