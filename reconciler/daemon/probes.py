"""Serves /healthz, /readyz and /metrics."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import MetricsHandler

from upkeep.reconciler.decisions.errors import StartupError

Check = Callable[[], list[str]]
"""Returns what is wrong."""


@contextmanager
def serve(address: str, port: int, checks: Mapping[str, Check]) -> Iterator[int]:
    """Serves the probes and yields the port, which the system picks if `port` is 0."""

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:  # noqa: N802
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in checks:
                faults = checks[path]()
                self._reply(503 if faults else 200, "\n".join(faults) or "ok")
            else:
                self._reply(404, "not found")

        def _reply(self, code: int, text: str) -> None:
            self.send_response(code)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

        def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
            """Logs nothing, since probes would flood the log."""

    try:
        server = ThreadingHTTPServer((address, port), Handler)
    except OSError as error:
        raise StartupError(f"cannot listen on {address}:{port}: {error.strerror}. Choose another --http-port") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
