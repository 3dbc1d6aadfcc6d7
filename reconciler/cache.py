"""All that the daemon watches: the objects, their children and their stored state."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from upkeep.components.api import SECRET, Api, Json
from upkeep.components.child import OWNER, OWNER_UID, Ref
from upkeep.components.documents import dig
from upkeep.components.kind import Kind
from upkeep.kube.client import Client
from upkeep.reconciler.queueing import Priority
from upkeep.reconciler.state import STATE_OF, SUBJECT
from upkeep.reconciler.store import Store
from upkeep.reconciler.watching import Watch


class Cache:
    def __init__(
        self,
        client: Client,
        kinds: Mapping[str, Kind[Any]],
        state_namespace: str,
        wake: Callable[[Ref, Priority], None],
    ) -> None:
        self.watches: list[Watch] = []
        self._kinds = kinds

        def watched(api: Api, concerns: Callable[[Json], Ref | None], **scope: Any) -> Store:
            store = Store(api, concerns, wake)
            self.watches.append(Watch(client, api, store, **scope))
            return store

        self._objects = {kind.api: watched(kind.api, partial(Ref.to, kind.api)) for kind in kinds.values()}
        child_apis = dict.fromkeys(api for kind in kinds.values() for api in kind.child_apis)
        self._children = {api: watched(api, self._owner, selector=OWNER_UID) for api in child_apis}
        self._states = watched(SECRET, self._subject, namespace=state_namespace, selector=STATE_OF)

    def subject(self, ref: Ref) -> Json | None:
        return self._objects[ref.api].get(ref)

    def children(self, subject: Ref) -> dict[Ref, Json]:
        """Children marked with the subject's kind and name. They may belong to an earlier object of that name."""
        found: dict[Ref, Json] = {}
        for api in self._kinds[subject.api.kind].child_apis:
            found |= self._children[api].concerning(subject)
        return found

    def states(self, subject: Ref) -> list[Json]:
        return list(self._states.concerning(subject).values())

    def _owner(self, child: Json) -> Ref | None:
        kind, _, name = dig(child, "metadata", "annotations", OWNER, default="").partition("/")
        return self._ref(kind, child["metadata"].get("namespace", ""), name)

    def _subject(self, state: Json) -> Ref | None:
        parts = dig(state, "metadata", "annotations", SUBJECT, default="").split("/")
        return self._ref(*parts) if len(parts) == 3 else None

    def _ref(self, kind: str, namespace: str, name: str) -> Ref | None:
        if kind not in self._kinds or not name:
            return None
        api = self._kinds[kind].api
        return Ref(api, namespace if api.namespaced else "", name)
