"""Passes lines to a game's console, and prints what the game says.

The user's terminal keeps its usual mode, so it handles Ctrl-C and Ctrl-D itself and neither reaches the game.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from upkeep.cli.errors import CommandError
from upkeep.cli.games import CONTAINER
from upkeep.cli.output.messages import say
from upkeep.kube import streams
from upkeep.kube.client import Client
from upkeep.kube.errors import ApiError
from upkeep.kube.types import POD, Json, Ref

# A console does not mark the end of a reply, so a pause stands for it. A busy game may never pause.
_FIRST_REPLY_SECONDS, _PAUSE_SECONDS, _LONGEST_REPLY_SECONDS = 5, 1, 10
# The game's terminal would turn some of these into a signal or the end of its input.
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")


def converse(client: Client, pod: Json, command: str | None) -> None:
    """Sends the command, or else each line of the input, and prints the game's output until its reply has ended."""
    ref, is_interactive = Ref.to(POD, pod), command is None and os.isatty(0)
    has_terminal = any(each.get("tty") for each in pod["spec"]["containers"] if each["name"] == CONTAINER)
    heard, left, echo = threading.Event(), threading.Event(), Echo()

    def type_lines(attachment: streams.Attachment) -> None:
        with suppress(ApiError, OSError):
            for line in plain_lines([command.encode()] if command else _input()):
                heard.clear()
                if has_terminal:
                    echo.expect(line)
                attachment.send(line + b"\n")
            if not is_interactive:
                _await_pause(heard)
            left.set()
        attachment.hang_up()

    with streams.attached(client, ref, CONTAINER, tty=has_terminal) as attachment:
        try:
            if is_interactive:
                say(f"This is the console of {ref.name}. Ctrl-C or Ctrl-D leaves it, and the game goes on")
            threading.Thread(target=type_lines, args=(attachment,), daemon=True).start()
            for data in filter(None, map(echo.removed_from, attachment)):
                sys.stdout.buffer.write(data.replace(b"\r\n", b"\n"))
                sys.stdout.buffer.flush()
                heard.set()
        except KeyboardInterrupt:
            if not is_interactive:
                raise
            return
        except ApiError:
            # Hanging up may cut a message short.
            if not left.is_set():
                raise
    if left.is_set():
        return
    if not attachment.has_ended:
        raise CommandError(f"the connection to the console of {ref.name} was lost")
    say(f"{ref.name} has exited")


def plain_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    return (_CONTROL.sub(b"", line) for line in lines)


class Echo:
    """Removes the copy of each line that the game's terminal sends back."""

    def __init__(self) -> None:
        self._awaited, self._lock = b"", threading.Lock()

    def expect(self, line: bytes) -> None:
        with self._lock:
            self._awaited += line + b"\r\n"

    def removed_from(self, data: bytes) -> bytes:
        with self._lock:
            size = min(len(data), len(self._awaited))
            is_echo = data[:size] == self._awaited[:size]
            self._awaited = self._awaited[size:] if is_echo else b""
        return data[size:] if is_echo else data


def _input() -> Iterator[bytes]:
    # Python cannot exit while a thread waits in a buffered read.
    with open(0, "rb", buffering=0, closefd=False) as source:
        yield from source


def _await_pause(heard: threading.Event) -> None:
    deadline, patience = time.monotonic() + _LONGEST_REPLY_SECONDS, _FIRST_REPLY_SECONDS
    while heard.wait(patience) and time.monotonic() < deadline:
        heard.clear()
        patience = _PAUSE_SECONDS
