"""The view of the cluster that a kind's pure functions are given."""

from collections.abc import Mapping

from upkeep.components.api import POD, Api, Json
from upkeep.components.child import Ref
from upkeep.kube.client import Client
from upkeep.reconciler.cache import Cache
from upkeep.reconciler.ownership import may_write
from upkeep.reconciler.subject import Subject


class LiveView:
    """A snapshot, so that the plan and the status of one pass rest on the same facts."""

    def __init__(self, client: Client, cache: Cache, subject: Subject) -> None:
        self.owned = {ref: live for ref, live in cache.children(subject.ref).items() if may_write(subject, live)}
        self.polled = False
        """Whether something was read that no watch covers, so that only a timer can notice its change."""
        self._client, self._namespace = client, subject.ref.namespace

    def child(self, api: Api, name: str) -> Json | None:
        return self.owned.get(Ref(api, self._namespace, name))

    def pods(self, labels: Mapping[str, str]) -> list[Json]:
        self.polled = True
        return self._client.select(POD, self._namespace, ",".join(f"{key}={value}" for key, value in labels.items()))
