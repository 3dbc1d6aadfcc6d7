"""A Kubernetes object that an app is made of."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from upkeep.components.api import Api, Json
from upkeep.components.documents import compact

FIELD_MANAGER = "upkeep"
OWNER = "upkeep.dev/owner"
"""Annotation: the kind and name of the app."""
RENDERING = "upkeep.dev/rendering"
"""Annotation: a hash of everything else that upkeep sets on the child."""


class Ref(NamedTuple):
    """The address of an object. The namespace is empty for a cluster-scoped one."""

    api: Api
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.api.kind}/{self.name}"

    @classmethod
    def to(cls, api: Api, document: Json) -> "Ref":
        return cls(api, document["metadata"].get("namespace", ""), document["metadata"]["name"])


@dataclass(frozen=True)
class Child:
    api: Api
    manifest: Json
    live_fields: tuple[str, ...] = ()
    """Dotted paths that upkeep sets at creation and afterwards leaves as it finds them."""
    awaited: bool = False
    """Whether a static `pulumi up` waits until it is ready. The daemon never waits."""

    @property
    def ref(self) -> Ref:
        return Ref.to(self.api, self.manifest)

    def marked(self, *, labels: Json | None = None, annotations: Json | None = None, **metadata: object) -> "Child":
        """A copy with more metadata."""
        old = self.manifest["metadata"]
        merged = compact(
            labels=old.get("labels", {}) | (labels or {}),
            annotations=old.get("annotations", {}) | (annotations or {}),
            **metadata,
        )
        return replace(self, manifest=self.manifest | {"metadata": old | merged})
