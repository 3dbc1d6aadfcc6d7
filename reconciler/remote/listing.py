"""Summarises each object in a line: whether it is ready, its address, and the reason."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any

from upkeep.components.core.status import Health, State
from upkeep.components.kinds.kind import Kind
from upkeep.components.schema.model import Model
from upkeep.kube.client import Client
from upkeep.kube.documents import condition, dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import Ref
from upkeep.kube.watching import Watch
from upkeep.reconciler.cache.store import Store
from upkeep.reconciler.decisions.custom_resource import CustomResource


class Summary(Model):
    """Its fields are those of `upkeep status -o json`."""

    kind: str
    namespace: str | None = None
    name: str
    ready: bool
    state: State
    paused: bool
    reason: str
    message: str
    address: str | None = None


@dataclass
class Listing:
    resources: list[CustomResource] = field(default_factory=list)
    readable: list[Kind[Any]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """The kinds that have no CRD."""
    forbidden: dict[str, ApiError] = field(default_factory=dict)


def listing(client: Client, kinds: Iterable[Kind[Any]], namespace: str) -> Listing:
    """Lists the objects. An empty namespace means all. Cluster-scoped objects are always included."""
    found = Listing()
    for kind in kinds:
        try:
            pages = client.pages(kind.api, namespace if kind.api.namespaced else "")
            found.resources += [CustomResource(kind, item) for page in pages for item in page["items"]]
            found.readable.append(kind)
        except ApiError as error:
            if error.code not in (403, 404):
                raise
            # The server checks permissions before it looks for the type.
            if error.code == 403 and client.serves(kind.api):
                found.forbidden[kind.api.kind] = error
            else:
                found.missing.append(kind.api.kind)
    return found


def changes(
    client: Client, kinds: Iterable[Kind[Any]], namespace: str, known: list[CustomResource]
) -> Iterator[Summary]:
    """Yields each summary that differs from the one before, without end. It outlasts an API server restart."""
    last = {resource.ref: summarise(resource) for resource in known}
    woken: SimpleQueue[Ref] = SimpleQueue()
    stop, sources = threading.Event(), {}
    with ExitStack() as cleanup:
        cleanup.callback(stop.set)
        for kind in kinds:
            store = Store(kind.api, partial(Ref.to, kind.api), lambda ref, _: woken.put(ref))
            for resource in (resource for resource in known if resource.kind is kind):
                store.put(resource.document)
            sources[kind.api] = kind, store
            Watch(client, kind.api, store, namespace=namespace if kind.api.namespaced else "").start(stop)
        while ref := woken.get():
            kind, store = sources[ref.api]
            if document := store.get(ref):
                if (summary := summarise(CustomResource(kind, document))) != last.get(ref):
                    last[ref] = summary
                    yield summary
            elif ref in last:
                yield deleted(last.pop(ref))


def summarise(resource: CustomResource) -> Summary:
    found = health(resource)
    return Summary(
        kind=resource.ref.api.kind,
        namespace=resource.ref.namespace or None,
        name=resource.ref.name,
        ready=found.state is State.READY,
        state=found.state,
        paused=resource.paused,
        reason=found.reason,
        message=found.message,
        address=resource.kind.address_in(resource.document.get("status")),
    )


def deleted(last: Summary) -> Summary:
    gone = {"ready": False, "state": State.IDLE, "reason": "Deleted", "message": "", "address": None}
    return last.model_copy(update=gone)


def health(resource: CustomResource) -> Health:
    """Returns what the status says, provided that it describes the object as it is now."""
    document = resource.document
    ready = condition(document, State.READY.value)
    observed = dig(document, "status", "observedGeneration", default=ready.get("observedGeneration"))
    if not ready or observed is None:
        return Health(State.RECONCILING, "NoStatus", "no daemon has reported on it; `upkeep doctor` may say why")
    if observed != resource.generation:
        if resource.deleting:
            return Health(State.RECONCILING, "Deleting", f"waiting for {', '.join(resource.finalizers)}")
        return Health(State.RECONCILING, "Pending", "the daemon has not yet reported on the latest edit")
    state = next((state for state in State if condition(document, state.value).get("status") == "True"), State.IDLE)
    return Health(state, ready.get("reason", ""), ready.get("message", ""))
