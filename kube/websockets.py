"""A WebSocket to the API server, on which one thread may receive while others send."""

import base64
import os
import select
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import urllib3
from urllib3.util.ssltransport import SSLTransport
from websocket import ABNF, WebSocketException, frame_buffer

from upkeep.kube.client import _error
from upkeep.kube.errors import ApiError
from upkeep.kube.transport import Transport, discard

PING_SECONDS = 15.0
"""Load balancers commonly end a connection after an idle minute."""
_HANDSHAKE = urllib3.Timeout(connect=5, read=30)
_NOT_YET = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class _Buffered:
    """A non-blocking socket, and the bytes that it has yet to take."""

    def __init__(self, plain: socket.socket) -> None:
        plain.setblocking(False)
        self.socket, self.unsent = plain, bytearray()

    def recv(self, size: int) -> bytes:
        return self.socket.recv(size)

    def sendall(self, data: bytes) -> None:
        self.unsent += data

    def flush(self) -> None:
        with suppress(*_NOT_YET):
            while self.unsent:
                del self.unsent[: self.socket.send(bytes(self.unsent))]


class WebSocket:
    """Sends and receives binary messages.

    OpenSSL allows one call at a time on a connection. So each call is made under a lock and never blocks, and the
    waiting is done outside it. The library's own client would read and write at once.
    """

    def __init__(self, connection: Any, early: bytes) -> None:
        self._early, self._lock, self._frames = early, threading.Lock(), frame_buffer(self._read, True)
        nested = isinstance(connection, SSLTransport)
        self._wire = _Buffered(connection.socket if nested else connection)
        self._connection = connection if nested else self._wire
        if nested:
            # TLS inside an HTTPS proxy's TLS expects a socket that takes all that it is given.
            connection.socket = self._wire

    def send(self, data: bytes, opcode: int = ABNF.OPCODE_BINARY) -> None:
        """Sends a message, and returns once the network has taken it."""
        with _failure_as_api_error():
            self._queue(data, opcode)
            while self._wire.unsent:
                select.select([], [self._wire.socket], [], PING_SECONDS)
                with self._lock:
                    self._wire.flush()

    def __iter__(self) -> Iterator[bytes]:
        """Yields each message until the server closes. Nothing is read ahead of the caller."""
        message = b""
        with _failure_as_api_error(), suppress(EOFError):
            while (frame := self._frames.recv_frame()).opcode != ABNF.OPCODE_CLOSE:
                data = frame.data.encode() if isinstance(frame.data, str) else frame.data
                if frame.opcode == ABNF.OPCODE_PING:
                    self._queue(data, ABNF.OPCODE_PONG)
                elif frame.opcode != ABNF.OPCODE_PONG:
                    message += data
                    if frame.fin:
                        yield message
                        message = b""

    def hang_up(self) -> None:
        """Ends the connection, which also ends another thread's iteration."""
        with suppress(OSError):
            self._queue((1000).to_bytes(2), ABNF.OPCODE_CLOSE)
        with suppress(OSError):
            # An SSLSocket's own method would drop TLS, and later reads would return what is still encrypted.
            socket.socket.shutdown(self._wire.socket, socket.SHUT_RDWR)

    def _release(self) -> None:
        """Hangs up, and leaves the connection as urllib3 needs it for closing."""
        self.hang_up()
        if self._connection is not self._wire:
            self._connection.socket = self._wire.socket

    def _ping_until(self, ended: threading.Event) -> None:
        with suppress(ApiError):
            while not ended.wait(PING_SECONDS):
                self.send(b"", ABNF.OPCODE_PING)
                # The container runtime has an idle limit too, and counts only messages. It skips an empty one.
                self.send(b"")

    def _queue(self, data: bytes, opcode: int) -> None:
        frame = ABNF.create_frame(data, opcode).format()
        with self._lock:
            self._connection.sendall(frame)
            self._wire.flush()

    def _read(self, size: int) -> bytes:
        data, self._early = self._early[:size], self._early[size:]
        while not data:
            try:
                with self._lock:
                    if not (data := self._connection.recv(size)):
                        raise EOFError
            except _NOT_YET:
                select.select([self._wire.socket], [], [], PING_SECONDS)
        return data


@contextmanager
def websocket(transport: Transport, path: str, protocols: str) -> Iterator[WebSocket]:
    """Opens a WebSocket, and keeps it alive for the block. A refusal raises `ApiError`."""
    headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
        "Sec-WebSocket-Protocol": protocols,
    }
    try:
        response = transport.send("GET", path, headers, None, _HANDSHAKE)
        refusal = None if response.status == 101 else _error(response)
    except urllib3.exceptions.HTTPError as error:
        cause = getattr(error, "reason", None) or error
        raise ApiError(0, f"no answer from the API server at {transport.server}: {cause.__cause__ or cause}") from None
    try:
        if refusal:
            raise refusal
        opened, ended = _taken_over(response), threading.Event()
        threading.Thread(target=opened._ping_until, args=(ended,), daemon=True).start()
        try:
            yield opened
        finally:
            ended.set()
            opened._release()
    finally:
        discard(response)


def _taken_over(response: Any) -> WebSocket:
    """Takes the reply's socket, and the first frames if they were read along with its headers."""
    connection, early = response.connection.sock, b""
    connection.settimeout(0)
    with _failure_as_api_error(), suppress(*_NOT_YET):
        early = response._original_response.fp.read1() or b""
    return WebSocket(connection, early)


@contextmanager
def _failure_as_api_error() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, WebSocketException) as error:
        raise ApiError(0, f"the connection to the API server broke: {error}") from None
