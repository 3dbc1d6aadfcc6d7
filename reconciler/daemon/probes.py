"""Serves /healthz, /readyz and /metrics."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import MetricsHandler

from upkeep.reconciler.decisions.errors import StartupError

Check = Callable[[], list[str]]
"""Returns what is wrong."""


class _DualStackServer(ThreadingHTTPServer):
    address_family = socket.AF_INET6

    def server_bind(self) -> None:
        self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        super().server_bind()


@contextmanager
def serve(port: int, checks: Mapping[str, Check], *, in_pod: bool) -> Iterator[str]:
    """Serves the probes and yields the address. The system picks the port if it is 0."""
    # The kubelet and Prometheus come from outside a pod; nothing need reach a workstation.
    both = in_pod and socket.has_dualstack_ipv6()
    host = "[::]" if both else "0.0.0.0" if in_pod else "127.0.0.1"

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
        server = (_DualStackServer if both else ThreadingHTTPServer)((host.strip("[]"), port), Handler)
    except OSError as error:
        raise StartupError(f"cannot listen on {host}:{port}: {error.strerror}. Choose another --http-port") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{host}:{server.server_port}"
        finally:
            server.shutdown()
