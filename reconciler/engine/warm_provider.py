"""Keeps one provider process for a worker's runs, which spares each its start, the API schema and discovery."""

import os
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from pulumi.runtime.proto.provider_pb2 import ConfigureRequest

_SERVICE = "/pulumirpc.ResourceProvider/"
_UNLIMITED = (("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0))
_CALLS_AT_ONCE = 32


class WarmProvider(grpc.GenericRpcHandler):  # type: ignore[misc]
    """A proxy between the CLI and the provider. It intercepts `Cancel` and `Configure`, and forwards the rest.

    It ends with the worker's session, so it is replaced whenever the worker is.
    """

    def __init__(self, binary: Path, environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [binary],
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # client-go's log lines would break up a JSON log. A failure's cause comes back with its call.
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdout
        port = self._process.stdout.readline().strip()
        if not port.isdigit():
            raise OSError(f"the provider {binary} did not start")
        self._channel = grpc.insecure_channel(f"127.0.0.1:{int(port)}", _UNLIMITED)
        self._configured: tuple[bytes, bytes] | None = None
        self._server = grpc.server(ThreadPoolExecutor(_CALLS_AT_ONCE), [self], options=_UNLIMITED)
        self.environment = {"PULUMI_DEBUG_PROVIDERS": f"kubernetes:{self._server.add_insecure_port('127.0.0.1:0')}"}
        self._server.start()

    def service(self, handler_call_details: Any) -> Any:
        method = handler_call_details.method
        special = {f"{_SERVICE}Cancel": self._ignore, f"{_SERVICE}Configure": self._configure_once}
        return grpc.unary_unary_rpc_method_handler(partial(special.get(method, self._forward), method))

    def _ignore(self, method: str, request: bytes, context: Any) -> bytes:
        """Drops the `Cancel` that a current CLI sends as it exits, since a provider never recovers from it."""
        return b""

    def _configure_once(self, method: str, request: bytes, context: Any) -> bytes:
        """Forwards `Configure` only if the settings changed, since each one repeats API discovery."""
        if self._configured is None or _settings(self._configured[0]) != _settings(request):
            self._configured = request, self._forward(method, request, context)
        return self._configured[1]

    def _forward(self, method: str, request: bytes, context: Any) -> bytes:
        try:
            reply: bytes = self._channel.unary_unary(method)(request)
        except grpc.RpcError as error:
            # The trailers tell the engine of an object that was made in spite of the error.
            context.set_trailing_metadata(error.trailing_metadata())
            context.abort(error.code(), error.details())
        return reply


def _settings(request: bytes) -> tuple[dict[str, str], Any]:
    """Returns the provider's settings, without the part of the request that names the stack."""
    parsed = ConfigureRequest.FromString(request)
    return dict(parsed.variables), parsed.args
