"""Starts a `pulumi up` before its stack is known, since the CLI's start is half of a run. Only workers import this."""

import errno
import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor, wait

from upkeep.reconciler.engine.private_stack import PrivateStack
from upkeep.reconciler.engine.workspace import PROJECT, PulumiProgram

# Older CLIs set no limit, and the SDK then starts a thread for each resource.
_RESOURCES_AT_ONCE = 16


def up(stack: PrivateStack, program: PulumiProgram) -> str:
    """Runs `pulumi up`, and returns the transcript."""
    return stack.up(program=program, parallel=_RESOURCES_AT_ONCE, color="never", suppress_outputs=True).stdout


class WaitingUp:
    """An `up` of a stack that has no name yet.

    The CLI then reads the file in which `pulumi stack select` keeps its choice. That file is a named pipe here, so
    the CLI waits, before it has read a stack or taken a lock. It ends with the worker's session.
    """

    def __init__(self, stack: PrivateStack) -> None:
        self.stack = stack
        project = hashlib.sha1(bytes(stack.project_file.resolve()), usedforsecurity=False).hexdigest()
        self._selection = stack.home / "workspaces" / f"{PROJECT}-{project}-workspace.json"
        self._selection.parent.mkdir(exist_ok=True)
        self._selection.unlink(missing_ok=True)
        os.mkfifo(self._selection, 0o600)
        self._pipe = -1
        self._program: PulumiProgram
        thread = ThreadPoolExecutor(1)
        self._transcript = thread.submit(up, stack, lambda: self._program())
        thread.shutdown(wait=False)

    def connect(self) -> bool:
        """Waits until the CLI has opened the pipe. Returns False if it has ended instead."""
        while not self._transcript.done():
            try:
                self._pipe = os.open(self._selection, os.O_WRONLY | os.O_NONBLOCK)
                return True
            except OSError as error:
                if error.errno != errno.ENXIO:
                    raise
            wait([self._transcript], timeout=0.005)
        return False

    def finish(self, program: PulumiProgram) -> str:
        """Selects the stack, which must be loaded by now, and returns the transcript of its update."""
        self._program = program
        selection = json.dumps({"stack": f"organization/{PROJECT}/{self.stack.name}"})
        with os.fdopen(self._pipe, "w") as pipe:
            # For a CLI that reads it twice.
            self._selection.unlink()
            self._selection.write_text(selection)
            pipe.write(selection)
        return self._transcript.result()
