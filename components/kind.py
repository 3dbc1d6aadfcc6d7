"""The one value that describes an app type to the rest of upkeep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from pydantic import ValidationError

from upkeep.components.api import Api, Json
from upkeep.components.child import OWNER, RENDERING, Child
from upkeep.components.documents import compact, dig, digest, without
from upkeep.components.fields import DNS_LABEL, Format
from upkeep.components.health import Report, Status
from upkeep.components.inputs import derive
from upkeep.components.model import InvalidSpecError, Model, Problem, problems_in

if TYPE_CHECKING:
    from upkeep.components.component import AppComponent

S = TypeVar("S", bound=Model)


@dataclass(frozen=True)
class App(Generic[S]):
    """One valid object of a kind. In a user's own program, the namespace may be a Pulumi output."""

    name: str
    namespace: str
    spec: S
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
        metadata = compact(name=name or self.name, namespace=self.namespace, labels=labels, annotations=annotations)
        return {"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata, **compact(**body)}


class Live(Protocol):
    """What the daemon sees of one app's part of the cluster."""

    def child(self, api: Api, name: str) -> Json | None:
        """The app's own child of that name, from the watch cache."""

    def pods(self, labels: Mapping[str, str]) -> list[Json]:
        """Pods by label. This asks the API server, so call it only while the app is not ready."""


@dataclass(frozen=True)
class Kind(Generic[S]):
    api: Api
    spec: type[S]
    status: type[Status]
    child_apis: Sequence[Api]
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

    def parse(self, document: Json, *, ignore_unknown: bool = False) -> App[S]:
        """Read a manifest or a stored object, or raise `InvalidSpecError` with all that is wrong."""
        name = dig(document, "metadata", "name")
        namespace = dig(document, "metadata", "namespace", default="default") if self.api.namespaced else ""
        raw = dig(document, "spec", default={})
        problems = self.naming_problems(name, namespace)
        try:
            spec = self.spec.model_validate(raw, by_name=False)
        except ValidationError as error:
            problems += problems_in(error, self.spec, "spec")
        if not problems:
            return App(name, namespace, spec)
        if not (ignore_unknown and all(problem.unknown_field for problem in problems)):
            raise InvalidSpecError(*problems)
        try:
            spec = self.spec.model_validate(raw, by_name=False, extra="ignore")
        except ValidationError as error:
            raise InvalidSpecError(*problems_in(error, self.spec, "spec"), *problems) from None
        return App(name, namespace, spec, tuple(map(str, problems)))

    def naming_problems(self, name: object, namespace: object) -> list[Problem]:
        problems = []
        if not self.name_format.fits(name):
            problems.append(Problem(("metadata", "name"), f"must be {self.name_format.meaning}"))
        if self.api.namespaced and not DNS_LABEL.fits(namespace):
            problems.append(Problem(("metadata", "namespace"), f"must be {DNS_LABEL.meaning}"))
        return problems

    def render(self, app: App[S], live: Live | None = None) -> list[Child]:
        """The app's children, each marked with its owner and the hash of its rendering."""
        return [self._stamp(child, app) for child in self.children(app, live)]

    def _stamp(self, child: Child, app: App[S]) -> Child:
        owned = child.marked(
            labels={"app.kubernetes.io/managed-by": "upkeep"},
            annotations={OWNER: f"{self.api.kind}/{app.name}"},
        )
        return owned.marked(annotations={RENDERING: derive(digest, without(owned.manifest, child.live_fields))})
