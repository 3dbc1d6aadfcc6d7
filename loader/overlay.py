"""The Environment manifest: what one environment takes from shared manifests, and how it differs from them."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from upkeep.components.operator.spec import OperatorSpec
from upkeep.components.schema.fields import DnsLabel, Format
from upkeep.components.schema.model import FieldPath, Model, Problem, suggestion
from upkeep.kube.documents import dig, entries, replaced
from upkeep.kube.types import Json
from upkeep.loader.limits import Budget
from upkeep.loader.object_types import ENVIRONMENT as ENVIRONMENT
from upkeep.loader.object_types import takes_namespace
from upkeep.loader.parsing import Document


class EnvironmentSpec(Model):
    """What one static environment takes from shared manifests, and how it differs from them."""

    include: list[Annotated[str, Format(r"[^\x00]+", "a path", 4096)]] = []
    """More files and folders of manifests, relative to this file."""
    namespace: DnsLabel | None = None
    """For the apps and plain objects that name none. It must exist, or have a manifest."""
    exclude: list[str] = []
    """Apps and plain objects to leave out, each as `Kind/name`."""
    overrides: dict[str, dict[str, Any]] = {}
    """By `Kind/name`, or `Kind/namespace/name`, a part of a manifest to merge over that one."""
    operator: OperatorSpec | None = None
    """If present, even as `{}`, the environment installs the daemon too."""


def override_problems(source: Document) -> Iterator[Problem]:
    """Yields each forbidden override, and each empty key, whose null could drop a mirror or a namespace."""
    for path in sorted(source.blanks, key=str):
        yield Problem(path, "is empty; remove the key, or write null to remove a field from an app")
    for name, patch in entries(dig(source.data, "spec", "overrides")):
        for key in (key for key, _ in entries(patch) if key in ("apiVersion", "kind")):
            yield Problem(("spec", "overrides", name, key), "cannot be overridden")


def overlaid(
    spec: EnvironmentSpec,
    source: Document,
    documents: list[Document],
    complain: Callable[[Problem], None],
    budget: Budget,
) -> Iterator[Document]:
    """Yields the manifests with the namespace, exclusions and overrides applied. `source` is the Environment's own."""
    excluded = set(spec.exclude)
    for document in documents:
        document = _in_namespace(document, spec.namespace)
        names = _names(document)
        if excluded.isdisjoint(names):
            for name in filter(spec.overrides.__contains__, names):
                # One override can match an app in each of many namespaces.
                patch = source.part(*(root := ("spec", "overrides", name)))
                budget.spend(patch.place_of(()), values=len(patch.places), size=len(str(patch.data)))
                document = _merged(document, source, root, complain)
            yield document


def unmatched(spec: EnvironmentSpec, documents: list[Document]) -> Iterator[Problem]:
    """Yields a problem for each exclusion or override that matches no manifest."""
    known = {name for document in documents for name in _names(_in_namespace(document, spec.namespace))}
    asked: dict[FieldPath, str] = {("spec", "exclude", index): name for index, name in enumerate(spec.exclude)}
    asked |= {("spec", "overrides", name): name for name in spec.overrides}
    for path, name in asked.items():
        if name not in known:
            yield Problem(path, f"names no manifest{suggestion(name, sorted(known))}")


def _in_namespace(document: Document, namespace: str | None) -> Document:
    metadata = dig(document.data, "metadata")
    if not (namespace and isinstance(metadata, dict) and takes_namespace(document.data)) or metadata.get("namespace"):
        return document
    return Document(replaced(document.data, "metadata.namespace", namespace), document.places)


def _names(document: Document) -> list[str]:
    """Returns the names that match a manifest. The more exact one comes last, and so wins."""
    kind, metadata = dig(document.data, "kind"), dig(document.data, "metadata")
    name, namespace = dig(metadata, "name"), dig(metadata, "namespace", default="default")
    return [f"{kind}/{name}", f"{kind}/{namespace}/{name}"]


def _merged(base: Document, patch: Document, root: tuple[str, ...], complain: Callable[[Problem], None]) -> Document:
    """Applies a JSON merge patch, except that lists of named entries merge by name."""
    places = dict(base.places)

    def merge(old: Any, new: Any, path: FieldPath, source: FieldPath) -> Any:
        if isinstance(old, dict) and isinstance(new, dict):
            for key in (key for key, item in new.items() if item is None and key not in old):
                complain(Problem((*source, key), f"removes nothing{suggestion(key, old)}"))
            changed = {key: merge(old.get(key), item, (*path, key), (*source, key)) for key, item in new.items()}
            return {key: item for key, item in (old | changed).items() if item is not None}
        if _is_named(old) and _is_named(new):
            # Of a repeated name the last wins, as among a container's variables.
            by_name: dict[str, Json] = {entry["name"]: entry for entry in old}
            positions = {name: position for position, name in enumerate(by_name)}
            for index, entry in enumerate(new):
                position = positions.setdefault(entry["name"], len(positions))
                by_name[entry["name"]] = merge(by_name.get(entry["name"]), entry, (*path, position), (*source, index))
            return list(by_name.values())
        places.update({(*path, *below): place for below, place in patch.part(*source).places.items()})
        return new

    return Document(merge(base.data, dig(patch.data, *root), (), root), places)


def _is_named(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(dig(entry, "name"), str) for entry in value)
