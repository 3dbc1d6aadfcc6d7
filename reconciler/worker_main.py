"""A worker process: takes runs from the daemon, and does not outlive it."""

import os
import queue
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from upkeep.reconciler.engine import Engine
from upkeep.reconciler.runs import Outcome, Run
from upkeep.reconciler.worker import end_session


def serve(connection: Connection) -> None:
    toolchain = connection.recv()
    runs: queue.SimpleQueue[Run] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, runs), daemon=True).start()
    engine = Engine(toolchain, Path.cwd())
    while True:
        run = runs.get()
        try:
            outcome = engine.run(run)
        except Exception as error:
            traceback.print_exc()
            outcome = Outcome(error=f"the run could not be made: {error}")
        connection.send(outcome)


def _listen(connection: Connection, runs: "queue.SimpleQueue[Run]") -> None:
    """Keeps listening during a run, since the connection's end is how we learn of the daemon's death."""
    try:
        while True:
            runs.put(connection.recv())
    finally:
        end_session(os.getpid())
        os._exit(0)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
