"""The simulator's loop: watches fill one queue, and each object is moved to its next state in turn."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from upkeep.sandbox.api import Api, ApiError, Json
from upkeep.sandbox.node import load_balancers, machines, pods, storage

# A step returns True to be called again soon, even if its object does not change.
_STEPS: dict[str, Callable[[Api, Json], bool | None]] = {
    "pods": pods.advance,
    "persistentvolumeclaims": storage.advance_claim,
    "persistentvolumes": storage.advance_volume,
    "services": load_balancers.advance,
}
_RETRY_SECONDS = 0.5

log = logging.getLogger("node")


def simulate(api: Api) -> None:
    storage.register(api)
    machines.register(api)
    changes: SimpleQueue[tuple[str, Json]] = SimpleQueue()
    for resource in _STEPS:
        Thread(target=_watch, args=(api, resource, changes), daemon=True).start()

    waiting: dict[str, tuple[str, Json]] = {}
    next_retry = 0.0
    while True:
        due = {}
        with suppress(Empty):
            resource, event = changes.get(timeout=_RETRY_SECONDS if waiting else None)
            uid = event["object"]["metadata"]["uid"]
            waiting.pop(uid, None)
            if event["type"] != "DELETED":
                due[uid] = (resource, event["object"])
        if time.monotonic() >= next_retry:
            due = waiting | due
            next_retry = time.monotonic() + _RETRY_SECONDS
        for uid, (resource, obj) in due.items():
            waiting.pop(uid, None)
            if _step(api, resource, obj):
                waiting[uid] = (resource, obj)


def _step(api: Api, resource: str, obj: Json) -> bool:
    try:
        return bool(_STEPS[resource](api, obj))
    except ApiError as error:
        if error.status in {404, 409}:
            return False  # It is gone, or its newer version is on the way.
        log.warning("%s", error)
        return error.status in {0, 403, 429} or error.status >= 500
    except Exception:
        log.exception("cannot simulate %s %s", resource, obj["metadata"]["name"])
        return False


def _watch(api: Api, resource: str, changes: SimpleQueue[tuple[str, Json]]) -> None:
    while True:
        try:
            for event in api.follow(resource):
                changes.put((resource, event))
        except ApiError as error:
            log.warning("%s", error)
        time.sleep(_RETRY_SECONDS)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    simulate(Api(sys.argv[1], Path(sys.argv[2])))
