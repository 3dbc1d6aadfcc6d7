"""A static stack's view of its cluster, by direct reads."""

from collections.abc import Iterable, Mapping, Sequence

from upkeep.components.core.child import Child, spec_hash_of
from upkeep.components.core.source import Phase, Progress
from upkeep.kube.client import Client
from upkeep.kube.errors import ApiError
from upkeep.kube.types import Api, Json, Ref
from upkeep.kube.workloads import labelled_pods, last_creation_failure


class Snapshot:
    """A `Live` whose children are only those applied from the app's present spec.

    An earlier version's health says nothing of this one, and Pulumi deletes what is no longer desired only
    after the program has ended.
    """

    progress = Progress(Phase.SYNCED, inputs="none")
    """Only the daemon follows a source, so there is none to wait for."""

    def __init__(self, client: Client, namespace: str, children: Sequence[Child]) -> None:
        self._client = client
        self._namespace = namespace
        self.applied = {child.ref: live for child in children if (live := self._as_desired(child))}
        self.lacking = [child for child in children if child.ref not in self.applied]
        self.forbidden: list[str] = []

    def generated_count(self) -> int:
        return 0

    def child(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        return self.applied.get(self._ref(api, name, namespace))

    def children(self, api: Api) -> list[Json]:
        return [live for ref, live in self.applied.items() if ref.api == api]

    def lookup(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        try:
            return self._client.get(self._ref(api, name, namespace))
        except ApiError as error:
            if error.code != 403:
                raise
            self.forbidden.append(str(error))
            # Blank, since None would report it as missing.
            return {"metadata": {"name": name}, "spec": {}}

    def pods(self, labels: Mapping[str, str], namespace: str | None = None) -> list[Json]:
        return labelled_pods(self._client, namespace or self._namespace, labels)

    def creation_failure(self, workload: Json) -> str | None:
        return last_creation_failure(self._client, workload)

    def _as_desired(self, child: Child) -> Json | None:
        live = self._client.get(child.ref)
        return live if spec_hash_of(live) == spec_hash_of(child.manifest) else None

    def _ref(self, api: Api, name: str, namespace: str | None) -> Ref:
        return Ref(api, (namespace or self._namespace) if api.namespaced else "", name)


def readable(client: Client, api: Api, namespaces: Iterable[str], selector: str | None = None) -> list[Json]:
    """Lists the objects of the whole cluster or, without that permission, of those namespaces that may be read."""
    found = []
    for namespace in ("", *filter(None, namespaces)):
        try:
            found += client.select(api, namespace, selector)
        except ApiError as error:
            if error.code != 403:
                raise
            continue
        if not namespace:
            break
    return found
