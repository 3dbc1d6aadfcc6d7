"""Limits a Repo's pod template under the daemon.

A Repo may put its mirror in any namespace. With a free template, its author could run anything there, as any
ServiceAccount and with any Secret.
"""

from collections.abc import Iterator

from upkeep.components.apps.helmrepo.source import ChartRepo
from upkeep.components.schema.model import FieldPath, InvalidSpecError, Problem
from upkeep.kube.documents import dig, entries
from upkeep.kube.types import Json

_PLACEMENT = ("affinity", "nodeSelector", "priorityClassName", "tolerations", "topologySpreadConstraints")


def check_template(app: ChartRepo) -> None:
    mirror = app.spec.mirror
    if mirror is None or mirror.namespace in app.settings.repo_template_namespaces:
        return
    message = (
        f"needs {mirror.namespace} among the daemon's repo_template_namespaces; "
        "elsewhere a Repo may set only its pod's labels, placement and resources"
    )
    if paths := list(_beyond_placement(app.spec.pod_template)):
        raise InvalidSpecError(*(Problem(("spec", "podTemplate", *path), message) for path in paths))


def _beyond_placement(template: Json) -> Iterator[FieldPath]:
    allowed: dict[FieldPath, tuple[str, ...]] = {
        (): ("metadata", "spec"),
        ("metadata",): ("labels",),
        ("spec",): (*_PLACEMENT, "containers"),
    }
    for path, keys in allowed.items():
        yield from ((*path, key) for key, _ in entries(dig(template, *map(str, path))) if key not in keys)
    for index, container in entries(dig(template, "spec", "containers")):
        yield from (("spec", "containers", index, key) for key in container if key not in ("name", "resources"))
