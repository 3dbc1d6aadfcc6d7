"""All that the daemon watches: the objects, their children, their stored state and what they refer to."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

from upkeep.components.api import SECRET, Api, Json
from upkeep.components.child import OWNER, OWNER_UID, Ref
from upkeep.components.documents import dig
from upkeep.components.kind import Kind
from upkeep.kube.client import Client
from upkeep.reconciler.lookups import Lookups
from upkeep.reconciler.queueing import Priority
from upkeep.reconciler.state import STATE_OF, SUBJECT, Stamp, stack_of, stamp_of
from upkeep.reconciler.store import Store
from upkeep.reconciler.subject import Subject
from upkeep.reconciler.watching import Sink, Watch


class Cache:
    def __init__(
        self,
        client: Client,
        kinds: Mapping[str, Kind[Any]],
        state_namespace: str,
        wake: Callable[[Ref, Priority], None],
        stop: threading.Event,
    ) -> None:
        self.watches: list[Watch] = []
        self._client, self._kinds, self._wake, self._stop = client, kinds, wake, stop
        self.orphaning: dict[Ref, str] = {}
        """The UIDs of objects seen in a `--cascade=orphan` delete, whose mark is gone before a pass can read it."""
        self._lock = threading.Lock()
        self._lookups: dict[Api, Lookups] = {}
        self._looked_up: dict[Ref, set[Ref]] = {}

        def watched(api: Api, concerns: Callable[[Json], Ref | None], **scope: Any) -> Store:
            store = Store(api, concerns, wake)
            self._watch(api, store, **scope)
            return store

        self._objects = {kind.api: watched(kind.api, partial(self._itself, kind.api)) for kind in kinds.values()}
        child_apis = dict.fromkeys(api for kind in kinds.values() for api in (*kind.child_apis, *kind.record_apis))
        self._children = {api: watched(api, self._owner, selector=OWNER_UID) for api in child_apis}
        self._states = watched(SECRET, self._subject, namespace=state_namespace, selector=STATE_OF)

    def subject(self, ref: Ref) -> Json | None:
        return self._objects[ref.api].get(ref)

    def children(self, subject: Ref) -> dict[Ref, Json]:
        """Children marked with the subject's kind and name. They may belong to an earlier object of that name."""
        return self._concerning(subject, self._kinds[subject.api.kind].child_apis)

    def records(self, subject: Ref) -> dict[Ref, Json]:
        return self._concerning(subject, self._kinds[subject.api.kind].record_apis)

    def record_count(self, subject: Ref) -> int:
        return sum(len(self._children[api].versions(subject)) for api in self._kinds[subject.api.kind].record_apis)

    def record_versions(self, subject: Ref) -> int:
        """Changes with any of the subject's records or states, and costs far less than reading them."""
        stores = [self._states, *(self._children[api] for api in self._kinds[subject.api.kind].record_apis)]
        return hash(tuple(frozenset(store.versions(subject)) for store in stores))

    def stamps(self, subject: Subject) -> dict[str, Stamp | None]:
        """By stack."""
        own = (secret for secret in self.states(subject.ref) if secret["metadata"]["labels"][STATE_OF] == subject.uid)
        return {stack: stamp_of(secret) for secret in own if (stack := stack_of(secret)) is not None}

    def states(self, subject: Ref) -> list[Json]:
        return list(self._states.concerning(subject).values())

    def lookup(self, subject: Ref, ref: Ref) -> Json | None:
        """Anyone's object, whose changes wake the subject from now on. A type is watched once it is needed."""
        with self._lock:
            if ref.api not in self._lookups:
                self._lookups[ref.api] = Lookups(self._client, ref.api, self._wake)
                self._watch(ref.api, self._lookups[ref.api], metadata_only=True)
            self._looked_up.setdefault(subject, set()).add(ref)
        return self._lookups[ref.api].get(subject, ref)

    def keep_lookups(self, subject: Ref, needed: Collection[Ref]) -> None:
        with self._lock:
            for ref in self._looked_up.pop(subject, set()).difference(needed):
                self._lookups[ref.api].release(subject, ref)
            if needed:
                self._looked_up[subject] = set(needed)

    def _concerning(self, subject: Ref, apis: Iterable[Api]) -> dict[Ref, Json]:
        return {ref: live for api in apis for ref, live in self._children[api].concerning(subject).items()}

    def _watch(self, api: Api, sink: Sink, **scope: Any) -> None:
        watch = Watch(self._client, api, sink, **scope)
        self.watches.append(watch)
        watch.start(self._stop)

    def _itself(self, api: Api, document: Json) -> Ref:
        ref = Ref.to(api, document)
        if "orphan" in document["metadata"].get("finalizers", []):
            self.orphaning[ref] = document["metadata"]["uid"]
        return ref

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
