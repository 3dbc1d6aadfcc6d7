"""The view of the cluster that a kind's functions are given."""

from collections.abc import Mapping
from typing import Protocol

from upkeep.components.core.source import Progress
from upkeep.components.kinds.checks import KindError
from upkeep.components.workloads.routes import INGRESS_CLASS
from upkeep.kube.client import Client
from upkeep.kube.types import Api, Json, Ref
from upkeep.kube.workloads import labelled_pods, last_creation_failure
from upkeep.reconciler.decisions.custom_resource import CustomResource
from upkeep.reconciler.decisions.ownership import may_write


class Source(Protocol):
    """The daemon's cache, or reads that stand in for it."""

    def children(self, resource: Ref) -> dict[Ref, Json]: ...

    def lookup(self, resource: Ref, ref: Ref) -> Json | None: ...

    def generated_count(self, resource: Ref) -> int: ...


class LiveView:
    """A snapshot, so that the plan and the status of one reconcile rest on the same facts."""

    def __init__(self, client: Client, cache: Source, resource: CustomResource) -> None:
        self.owned = {ref: live for ref, live in cache.children(resource.ref).items() if may_write(resource, live)}
        self.looked_up: dict[Ref, Json | None] = {}
        self.progress = Progress()
        self.polled = False
        """Whether something was read that no watch covers, so that only a timer can notice its change."""
        self._client, self._cache, self._resource = client, cache, resource.ref
        self._readable = {*resource.kind.owns, *resource.kind.read_apis, INGRESS_CLASS}

    def generated_count(self) -> int:
        return self._cache.generated_count(self._resource)

    def child(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        return self.owned.get(self._ref(api, name, namespace))

    def children(self, api: Api) -> list[Json]:
        return [live for ref, live in self.owned.items() if ref.api == api]

    def lookup(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        if api not in self._readable:
            raise KindError(self._resource.api.kind, f"it looks up a {api.kind}, which `reads` does not list")
        ref = self._ref(api, name, namespace)
        if ref not in self.looked_up:
            self.looked_up[ref] = self._cache.lookup(self._resource, ref)
        return self.looked_up[ref]

    def pods(self, labels: Mapping[str, str], namespace: str | None = None) -> list[Json]:
        self.polled = True
        return labelled_pods(self._client, namespace or self._resource.namespace, labels)

    def creation_failure(self, workload: Json) -> str | None:
        self.polled = True
        return last_creation_failure(self._client, workload)

    def _ref(self, api: Api, name: str, namespace: str | None) -> Ref:
        return Ref(api, (namespace or self._resource.namespace) if api.namespaced else "", name)
