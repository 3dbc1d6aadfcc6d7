"""Starts the watches and the threads that take passes, and stops them cleanly."""

import logging
import math
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from upkeep.components.child import Ref
from upkeep.components.kinds import KINDS
from upkeep.components.scope import Scope
from upkeep.components.settings import Settings
from upkeep.kube.client import ApiError, Client
from upkeep.kube.connection import connect
from upkeep.reconciler import metrics
from upkeep.reconciler.cache import Cache
from upkeep.reconciler.errors import StartupError
from upkeep.reconciler.queueing import Lane, Priority, Queue
from upkeep.reconciler.reconciling import Reconciler
from upkeep.reconciler.running import Runner
from upkeep.reconciler.runs import Toolchain
from upkeep.reconciler.scratch import scratch_folder
from upkeep.reconciler.serving import serve
from upkeep.reconciler.state import StateStore
from upkeep.reconciler.subject import title
from upkeep.reconciler.worker import Worker

log = logging.getLogger(__name__)

_QUICK_THREADS = 4
_IDLE_SECONDS = 300
# Below the 30 s that Kubernetes gives a pod to stop.
_GRACE_SECONDS = 20


@dataclass(frozen=True)
class Options:
    pulumi: Path
    provider: Path
    settings: Settings
    context: str | None
    state_namespace: str
    backend: str | None
    scope: Scope
    lease_seconds: int
    watch_seconds: int
    workers: int
    run_timeout: float
    http_address: str
    http_port: int


def run(options: Options, stop: threading.Event) -> None:
    with scratch_folder() as scratch:
        kubeconfig = scratch / "kubeconfig"
        client = connect(options.context, kubeconfig)
        try:
            states = StateStore(client, options.state_namespace)
        except ApiError as error:
            raise StartupError(f"cannot open the state in namespace {options.state_namespace}: {error}") from None
        toolchain = Toolchain(options.pulumi, options.provider, kubeconfig, states.passphrase)
        workers = [Worker(toolchain, scratch / f"worker-{n}", options.run_timeout) for n in range(options.workers)]
        daemon = _Daemon(client, states, options, workers, stop)
        metrics.start_at_zero(KINDS)
        checks = {"/healthz": daemon.faults, "/readyz": daemon.unreadiness}
        with serve(options.http_address, options.http_port, checks) as port:
            log.info("watching %s; health and metrics at http://%s:%d", client.server, options.http_address, port)
            daemon.run()


class _Daemon:
    def __init__(
        self, client: Client, states: StateStore, options: Options, workers: list[Worker], stop: threading.Event
    ) -> None:
        self._stop = stop
        self._queue: Queue[Ref] = Queue()
        self._cache = Cache(client, KINDS, options.state_namespace, self._queue.add, stop)
        self._reconciler = Reconciler(client, self._cache, states, KINDS, options.settings, self._queue.add)
        self._runners = [Runner(client, states, worker) for worker in workers]
        self._threads: list[threading.Thread] = []
        self._errors: Counter[Ref] = Counter()

    def faults(self) -> list[str]:
        stuck = [f"the watch on {watch.api.plural} is silent" for watch in self._cache.watches if watch.stuck]
        return stuck + ["a thread has died" for thread in self._threads if not thread.is_alive()]

    def unreadiness(self) -> list[str]:
        return [
            f"{watch.api.plural}: {watch.error or 'not listed yet'}"
            for watch in self._cache.watches
            if watch.error or not watch.listed.is_set()
        ]

    def run(self) -> None:
        # A pass over a half-filled cache would take every child for missing.
        for watch in self._cache.watches:
            while not watch.listed.wait(0.1):
                if self._stop.is_set():
                    return
            if not watch.served and watch.api.kind in KINDS:
                log.warning("the cluster has no %s yet: upkeep crds | kubectl apply -f -", watch.api.kind)

        lanes = [None] * _QUICK_THREADS + [*self._runners]
        for runner in lanes:
            thread = threading.Thread(target=self._take_passes, args=(runner,), daemon=True)
            thread.start()
            self._threads.append(thread)
        self._stop.wait()

        log.info("stopping; runs under way have %d s to finish", _GRACE_SECONDS)
        self._queue.close()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        for runner in self._runners:
            runner.worker.kill()

    def _take_passes(self, runner: Runner | None) -> None:
        while not self._queue.closed:
            if taken := self._queue.take(Lane.ENGINE if runner else Lane.QUICK, _IDLE_SECONDS):
                try:
                    self._take_pass(*taken, runner)
                finally:
                    self._queue.done(taken[0])
            elif runner:
                runner.worker.retire()

    def _take_pass(self, ref: Ref, priority: Priority, runner: Runner | None) -> None:
        try:
            verdict = self._reconciler.reconcile(ref, runner)
        except Exception as error:
            # A conflict or an absence only means that a newer event is on its way.
            if not (isinstance(error, ApiError) and error.code in (404, 409)):
                log.error("%s: %s", title(ref), error, exc_info=not isinstance(error, ApiError))
            self._errors[ref] += 1
            self._queue.add_later(ref, min(2 ** (self._errors[ref] - 1), 60))
            return
        self._errors.pop(ref, None)
        if verdict.needs_engine:
            self._queue.add(ref, priority if verdict.priority is None else verdict.priority, Lane.ENGINE)
        if verdict.again_in < math.inf:
            self._queue.add_later(ref, verdict.again_in)
