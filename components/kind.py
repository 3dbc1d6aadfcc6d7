"""The one value that describes an app type to the rest of upkeep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from pydantic import ValidationError

from upkeep.components.api import Api, Json
from upkeep.components.child import OWNER, RENDERING, Child
from upkeep.components.documents import compact, dig, digest, entries, without
from upkeep.components.feed import Feed, Progress
from upkeep.components.fields import DNS_LABEL, Format
from upkeep.components.health import Health, Report, Status
from upkeep.components.inputs import derive
from upkeep.components.model import InvalidSpecError, Model, Problem, problems_in

if TYPE_CHECKING:
    from upkeep.components.component import AppComponent

S = TypeVar("S", bound=Model)

SYNC_REQUESTED_AT = "upkeep.dev/sync-requested-at"
"""An annotation on any kind."""


@dataclass(frozen=True)
class App(Generic[S]):
    """One valid object of a kind. In a user's own program, the namespace may be a Pulumi output."""

    name: str
    namespace: str
    spec: S
    annotations: Mapping[str, str] = field(default_factory=dict)
    """The object's own."""
    settings: Any = None
    """An instance of the kind's `settings`."""
    document: Json = field(default_factory=dict, repr=False)
    """The manifest or the stored object that this was read from, if any."""
    warnings: tuple[str, ...] = ()

    def manifest(
        self,
        api: Api,
        name: str | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        **body: Any,
    ) -> Json:
        """An object in the app's namespace, under the app's name unless given another."""
        metadata = compact(
            name=name or self.name, namespace=self.namespace or None, labels=labels, annotations=annotations
        )
        return {"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata, **compact(**body)}


class Live(Protocol):
    """What the daemon sees of one app's part of the cluster."""

    progress: Progress
    """Of the sync with the outside input, for a kind that has a feed."""

    def record_count(self) -> int:
        """How many records of its feed there are."""

    def child(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        """The app's own child of that name, from the watch cache."""

    def children(self, api: Api) -> list[Json]:
        """All its children of that type."""

    def lookup(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        """Anyone's object. It is cached, and the app gets a pass when it appears, changes or goes."""

    def pods(self, labels: Mapping[str, str], namespace: str | None = None) -> list[Json]:
        """Pods by label. This asks the API server, so call it only while the app is not ready."""

    def creation_failure(self, workload: Json) -> str | None:
        """Why the workload's controller last failed to create a pod. This too asks the API server."""


@dataclass(frozen=True)
class Kind(Generic[S]):
    api: Api
    spec: type[S]
    status: type[Status]
    child_apis: Sequence[Api]
    read_apis: Sequence[Api]
    """The other types that it looks up or lists. The daemon's permissions are derived from these two."""
    children: Callable[[App[S], Live | None], list[Child]]
    """Pure. There is no `Live` in a static stack, a preview or `upkeep render`."""
    report: Callable[[App[S], Live], Report]
    """Pure: the status that the live children amount to."""
    component: Callable[[], type["AppComponent[S]"]]
    """Imports the component, and with it Pulumi."""
    address: tuple[str, ...]
    """The path in the status to what a person connects to."""
    name_format: Format = DNS_LABEL
    columns: Mapping[str, str] = field(default_factory=dict)
    """Printer columns beside the common ones, as heading and JSON path."""
    scale: Json | None = None
    short_names: Sequence[str] = ()
    feed: Feed | None = None
    settings: type[Model] = Model
    keeps_unknown_fields: bool = False
    """For a kind whose original field names are unconfirmed, so that its CRD prunes no one's data."""
    old_finalizers: Sequence[str] = ()
    """The original operator's, which ours replaces."""
    old_children: Mapping[Api, str | None] = field(default_factory=dict)
    """What the original operator made, each with its name unless that is the object's."""
    pause_field: str | None = None
    """The spec's field that pauses when true, where the original API has one."""

    # These two read the stored object, since they must answer for an invalid spec too.
    retains_data: Callable[[Json], bool] = lambda document: False
    """Whether the claims outlive the object."""
    summary: Callable[[Json, Health], Json] = lambda document, health: {}
    """Status fields that restate the final verdict, such as a phase."""

    @property
    def record_apis(self) -> Sequence[Api]:
        return list(self.feed.definitions) if self.feed else []

    def parse(self, document: Json, settings: Model | None = None, *, ignore_unknown: bool = False) -> App[S]:
        """Read a manifest or a stored object, or raise `InvalidSpecError` with all that is wrong."""
        name = dig(document, "metadata", "name")
        namespace = dig(document, "metadata", "namespace", default="default") if self.api.namespaced else ""
        raw = dig(document, "spec", default={})
        # Only a file can have annotations that are not text, and its reader reports them.
        annotations = {
            key: value for key, value in entries(dig(document, "metadata", "annotations")) if isinstance(value, str)
        }
        settings = settings or self.settings()
        problems = self.naming_problems(name, namespace)
        try:
            spec = self.spec.model_validate(raw, by_name=False)
        except ValidationError as error:
            problems += problems_in(error, self.spec, "spec")
        if not problems:
            return App(name, namespace, spec, annotations, settings, document)
        if not (ignore_unknown and all(problem.unknown_field for problem in problems)):
            raise InvalidSpecError(*problems)
        try:
            spec = self.spec.model_validate(raw, by_name=False, extra="ignore")
        except ValidationError as error:
            raise InvalidSpecError(*problems_in(error, self.spec, "spec"), *problems) from None
        return App(name, namespace, spec, annotations, settings, document, tuple(map(str, problems)))

    def naming_problems(self, name: object, namespace: object) -> list[Problem]:
        problems = []
        if not self.name_format.fits(name):
            problems.append(Problem(("metadata", "name"), self.name_format.complaint(name)))
        if self.api.namespaced and not DNS_LABEL.fits(namespace):
            problems.append(Problem(("metadata", "namespace"), DNS_LABEL.complaint(namespace)))
        return problems

    def render(self, app: App[S], live: Live | None = None) -> list[Child]:
        """The app's children, each marked with its owner and the hash of its rendering."""
        return [self.stamp(child, app) for child in self.children(app, live)]

    def stamp(self, child: Child, app: App[S]) -> Child:
        owned = child.marked(
            labels={"app.kubernetes.io/managed-by": "upkeep"},
            annotations={OWNER: f"{self.api.kind}/{app.name}"},
        )
        return owned.marked(annotations={RENDERING: derive(digest, without(owned.manifest, child.live_fields))})
