"""State that outlived its object, as it does when a finalizer is removed by hand."""

import logging
import math

from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.types import Ref
from upkeep.reconciler.cache.informers import Cache
from upkeep.reconciler.decisions.backoff import Pace
from upkeep.reconciler.decisions.custom_resource import Subject
from upkeep.reconciler.decisions.errors import ConvergeError
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.state.secrets import StackId, require_known_format

log = logging.getLogger(__name__)


class Strays:
    """A stack that cannot be removed has no status to say so in, and must not hold up a new object of its name."""

    def __init__(self, client: Client, cache: Cache) -> None:
        self._client, self._cache = client, cache
        self._paces: dict[Ref, Pace] = {}

    def due(self, ref: Ref, subject: Subject | None) -> list[StackId]:
        strays = [id_ for id_ in self._cache.states(ref) if not subject or id_.uid != subject.uid]
        if strays:
            # The object may be newer than the cache, or another shard's.
            uid = dig(self._client.get(ref), "metadata", "uid")
            strays = [id_ for id_ in strays if id_.uid != uid]
        if not strays:
            self._paces.pop(ref, None)
        return [] if ref in self._paces and self._paces[ref].seconds_left else strays

    def discard(self, runner: Runner, strays: list[StackId]) -> None:
        for id_ in strays:
            try:
                if secret := runner.store.peek(id_).secret:
                    require_known_format(secret)
                    runner.states.discard(id_)
            except ConvergeError as error:
                log.warning("%s: cannot remove the state that it left: %s", id_.ref.title, error)
                self._paces.setdefault(id_.ref, Pace()).failed("discard", error)

    def again_in(self, ref: Ref) -> float:
        return max(self._paces[ref].seconds_left, 1) if ref in self._paces else math.inf
