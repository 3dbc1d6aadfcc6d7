"""A Kubernetes object that an app is made of."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from upkeep.components.api import Api, Json
from upkeep.components.documents import compact, dig

FIELD_MANAGER = "upkeep"
OWNER = "upkeep.dev/owner"
"""Annotation: the kind and name of the app."""
OWNER_UID = "upkeep.dev/owner-uid"
"""Label on every child of the daemon's, and on nothing that a static stack makes."""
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
    retained: bool = False
    """Whether a static stack leaves it behind when it is destroyed."""
    held: bool = False
    """The daemon leaves it as it is, or absent, for now."""
    shared: bool = False
    """If someone else's object has this name, that one serves instead, and is left alone."""
    inherited: bool = False
    """The kind vouches that an object of this name with no owner is the app's, as a StatefulSet's claim is."""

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


def controller(live: Json) -> Json | None:
    references = dig(live, "metadata", "ownerReferences", default=[])
    return next((reference for reference in references if reference.get("controller")), None)


def conflict(ref: Ref, live: Json) -> str:
    return f"{ref} already exists and {_describe_owner(live)}; delete or rename one"


def _describe_owner(live: Json) -> str:
    if reference := controller(live):
        return f"belongs to {reference['kind']}/{reference['name']} (UID {reference['uid']})"
    if owner := dig(live, "metadata", "annotations", OWNER):
        keeper = "the daemon" if dig(live, "metadata", "labels", OWNER_UID) else "a static Pulumi stack"
        return f"belongs to {owner} under {keeper}"
    return "was not made by upkeep"
