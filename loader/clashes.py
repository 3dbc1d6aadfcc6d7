"""Finds two manifests of one environment that ask for the same object, route or node port."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from upkeep.components.core.child import Child
from upkeep.components.schema.inputs import MASK
from upkeep.components.schema.model import FieldPath, InvalidSpecError, Problem
from upkeep.kube.documents import dig, entries
from upkeep.kube.node_ports import node_ports
from upkeep.kube.types import HTTP_ROUTE, INGRESS, SERVICE, Json, Ref
from upkeep.loader.parsing import Document


class _Route(NamedTuple):
    host: str
    path: str
    conditions: str
    """What else a request must match."""
    family: str
    entrances: frozenset[str]
    """The class or the Gateways that serve it. Empty if it names none."""
    backend: str

    def excludes(self, other: "_Route") -> bool:
        """Tells whether both could get the same request, and would send it to different Services."""
        is_named = self.family == other.family and self.entrances and other.entrances
        # A Gateway as a whole includes each of its listeners.
        meet = any(a.startswith(b) or b.startswith(a) for a in self.entrances for b in other.entrances)
        return self.backend != other.backend and (meet or not is_named)


class Reservations:
    """What the manifests of one environment have asked for so far."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, ...], str] = {}
        self._ports: dict[int, str] = {}
        self._routes: dict[tuple[str, ...], list[tuple[_Route, str, Document]]] = defaultdict(list)

    def __contains__(self, ref: Ref) -> bool:
        return _identity(ref) in self._names

    def release_addresses(self) -> None:
        self._ports.clear()
        self._routes.clear()

    def take_names(self, refs: list[Ref], document: Document) -> None:
        for ref in refs:
            if taker := self._names.get(_identity(ref)):
                raise InvalidSpecError(Problem(("metadata", "name"), f"{ref} is already taken by {taker}"))
        self._names.update(dict.fromkeys(map(_identity, refs), document.place_of(())))

    def take_addresses(self, owner: Ref, children: Iterable[Child], document: Document) -> Iterator[Problem]:
        """Reserves the children's node ports and routes, and yields a problem for each that another manifest has."""
        taker = f"{owner.title} at {document.place_of(())}"
        for child in children:
            for port in sorted(node_ports(child.manifest)) if child.api == SERVICE else ():
                if self._ports.setdefault(port, taker) != taker:
                    message = f"node port {port} is already taken by {self._ports[port]}; choose another"
                    yield Problem(_path_to(port, document.data) or (), message)
            for route in _routes(child):
                rivals = self._routes[route.host, route.path, route.conditions]
                if rival := next((by for seen, by, at in rivals if at is not document and route.excludes(seen)), None):
                    yield _route_problem(route, rival, document)
                rivals.append((route, taker, document))


def _identity(ref: Ref) -> tuple[str, ...]:
    """An object is the same in each version of its type."""
    return ref.api.group, ref.api.kind, ref.namespace, ref.name


def _route_problem(route: _Route, rival: str, document: Document) -> Problem:
    # A host that is not written in the file comes from the config, and may be secret.
    path = _path_to(route.host, document.data)
    host = f"the host {route.host}" if path else "its host"
    message = f"{host} with the path {route.path} is already routed by {rival}; give one another host or path"
    return Problem(path or ("spec",), message)


def _path_to(wanted: Any, value: Any, path: FieldPath = ()) -> FieldPath | None:
    if value == wanted and path[:1] == ("spec",):
        return path
    return next(filter(None, (_path_to(wanted, item, (*path, step)) for step, item in entries(value))), None)


def _routes(child: Child) -> Iterator[_Route]:
    read = {
        (INGRESS.group, INGRESS.kind): _of_ingress,
        (HTTP_ROUTE.group, HTTP_ROUTE.kind): _of_http_route,
    }.get((child.api.group, child.api.kind))
    for route in read(child.manifest, child.ref.namespace) if read else ():
        if MASK not in route.host + route.path:
            yield route if route.conditions else route._replace(path=route.path.rstrip("/") or "/")


def _of_ingress(manifest: Json, namespace: str) -> Iterator[_Route]:
    annotations = dig(manifest, "metadata", "annotations", default={})
    # A canary shares its route on purpose.
    if annotations.get("nginx.ingress.kubernetes.io/canary") == "true":
        return
    name = dig(manifest, "spec", "ingressClassName") or annotations.get("kubernetes.io/ingress.class")
    classes = frozenset([f"{name}/"] if name else [])
    for rule in _listed(manifest, "spec", "rules"):
        for entry in _listed(rule, "http", "paths"):
            exact = "Exact" if entry.get("pathType") == "Exact" else ""
            backend = f"{namespace}/{dig(entry, 'backend', 'service', 'name')}"
            yield _Route(rule.get("host", ""), entry.get("path", "/"), exact, INGRESS.kind, classes, backend)


def _of_http_route(manifest: Json, namespace: str) -> Iterator[_Route]:
    parents = frozenset(
        "".join(
            f"{part}/"
            for part in (dig(parent, "namespace", default=namespace), dig(parent, "name"), _listener(parent))
            if part
        )
        for parent in _listed(manifest, "spec", "parentRefs")
    )
    for rule in _listed(manifest, "spec", "rules"):
        backend = _backends(_listed(rule, "backendRefs"), namespace)
        for match in _listed(rule, "matches") or [{}]:
            type_ = str(dig(match, "path", "type", default="PathPrefix")).removeprefix("PathPrefix")
            conditions = type_ + "".join(sorted(str(item) for item in entries(match) if item[0] != "path"))
            path = str(dig(match, "path", "value", default="/"))
            # Without host names it takes those of its listeners, which are not known here.
            for host in _listed(manifest, "spec", "hostnames"):
                yield _Route(str(host), path, conditions, HTTP_ROUTE.kind, parents, backend)


def _listener(parent: Any) -> Any:
    return dig(parent, "sectionName") or dig(parent, "port")


def _backends(references: list[Any], namespace: str) -> str:
    return ",".join(f"{dig(entry, 'namespace', default=namespace)}/{dig(entry, 'name')}" for entry in references)


def _listed(document: Any, *path: str) -> list[Any]:
    """A custom resource's fields have not been checked, and may hold anything."""
    found = dig(document, *path)
    return found if isinstance(found, list) else []
