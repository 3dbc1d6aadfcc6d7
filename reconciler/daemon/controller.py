"""One spell as leader: the threads that take passes. Nothing that it learns outlives it."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable

from upkeep.kube.errors import ApiError
from upkeep.kube.types import Ref
from upkeep.reconciler.cache.workqueue import Lane, Queue
from upkeep.reconciler.decisions.result import Priority
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.loop.reconciling import Reconciler
from upkeep.reconciler.telemetry import logs, metrics

log = logging.getLogger(__name__)

QUICK_THREADS = 4


class Controller:
    def __init__(
        self,
        queue: Queue[Ref],
        reconciler: Reconciler,
        runners: list[Runner],
        is_served: Callable[[Ref], bool],
        idle_seconds: float,
    ) -> None:
        self.queue, self._idle_seconds = queue, idle_seconds
        self._reconciler, self._runners, self._is_served = reconciler, runners, is_served
        self._errors: Counter[Ref] = Counter()
        self._engaged: dict[Ref, Runner] = {}
        lanes = [None] * QUICK_THREADS + [*runners]
        self._threads = [threading.Thread(target=self._take_passes, args=(runner,), daemon=True) for runner in lanes]
        for thread in self._threads:
            thread.start()

    @property
    def lost_a_thread(self) -> bool:
        return not all(thread.is_alive() for thread in self._threads) and not self.queue.closed

    def abandon(self, ref: Ref) -> None:
        """The object is gone, or another shard's, which may be starting a run of its own."""
        if runner := self._engaged.get(ref):
            runner.worker.interrupt()

    def join(self, seconds: float) -> bool:
        """Whether all passes have ended by then. The queue must be closed."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)

    def end(self) -> None:
        self.queue.close()
        for runner in self._runners:
            runner.worker.kill()

    def _take_passes(self, runner: Runner | None) -> None:
        while not self.queue.closed:
            if taken := self.queue.take(Lane.ENGINE if runner else Lane.QUICK, self._idle_seconds):
                ref, started = taken[0], time.monotonic()
                if runner:
                    runner.worker.resume()
                # A pass that clears up after a vanished object is not to be abandoned for its absence.
                if runner and self._is_served(ref):
                    self._engaged[ref] = runner
                try:
                    with logs.about(ref):
                        label = self._take_pass(*taken, runner)
                    metrics.count_pass(ref, label, time.monotonic() - started)
                finally:
                    self._engaged.pop(ref, None)
                    self.queue.done(ref)
            elif runner:
                runner.worker.retire()

    def _take_pass(self, ref: Ref, priority: Priority, runner: Runner | None) -> metrics.Label:
        try:
            result = self._reconciler.reconcile(ref, runner)
        except Exception as error:
            self._errors[ref] += 1
            self.queue.add_later(ref, min(2 ** (self._errors[ref] - 1), 60))
            # A conflict or an absence only means that a newer event is on its way.
            if isinstance(error, ApiError) and error.code in (404, 409):
                return metrics.Label.REQUEUE
            log.error("%s: %s", ref.title, error, exc_info=not isinstance(error, ApiError))
            return metrics.Label.ERROR
        self._errors.pop(ref, None)
        if result.needs_engine:
            self.queue.add(ref, priority if result.priority is None else result.priority, Lane.ENGINE)
        if result.requeue_after < math.inf:
            self.queue.add_later(ref, result.requeue_after)
        return metrics.Label.of(result)
