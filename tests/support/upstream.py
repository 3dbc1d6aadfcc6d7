"""A chart repository on loopback that can be told to misbehave."""

import gzip
import hashlib
import io
import ssl
import tarfile
import threading
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import yaml

from upkeep.sandbox.credentials import write_credentials

_CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  chart: {{ .Chart.Name | quote }}
  version: {{ .Chart.Version | quote }}
"""


SIGNATURE = b"-----BEGIN PGP SIGNED MESSAGE-----\n\nx\n-----BEGIN PGP SIGNATURE-----\n\n-----END PGP SIGNATURE-----\n"
"""Has the form of a provenance file, and signs nothing."""


def signature_of(archive, name):
    """Has the form of a provenance file for an archive of this file name."""
    files = f"name: x\n...\nfiles:\n  {name}: sha256:{hashlib.sha256(archive).hexdigest()}"
    return SIGNATURE.replace(b"x", files.encode())


def chart_archive(name, version, **fields):
    """An installable chart of one ConfigMap. The same arguments give the same bytes."""
    chart = yaml.safe_dump({"apiVersion": "v2", "name": name, "version": version} | fields)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, text in {"Chart.yaml": chart, "templates/config.yaml": _CONFIG_MAP}.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


class Request(NamedTuple):
    method: str
    path: str
    headers: Message
    query: str = ""


@dataclass
class Answer:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    """By default, the file."""
    truncate: int | None = None
    """Promise the whole body, send so many bytes, and hang up."""
    stall: bool = False
    """Fall silent until the server stops: at once, or after `truncate` bytes."""
    drip: str = ""
    """Send the "headers" or the "body" a byte at a time, without end."""
    hang_up: bool = False
    """Close the connection without a reply."""
    times: int | None = None


class Upstream:
    """With `tls`, trust `.ca`. With `client_certificates`, also show `.certificate` and `.key`."""

    def __init__(self, *, tls=False, client_certificates=False, username="", password="", etags=True):
        self.files = {}
        self.requests = []
        self.faults = {}
        self.handler = None
        """Given a Request, may return an Answer in place of the usual one."""
        self.etags = etags
        self._login = "Basic " + b64encode(f"{username}:{password}".encode()).decode() if username else None
        self._entries = {}
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.upstream = self
        secure = tls or client_certificates
        if secure:
            self._secure(client_certificates)
        self.url = f"{'https' if secure else 'http'}://127.0.0.1:{self._server.server_port}"
        self._write_index()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def add_chart(self, name, version, **index_fields):
        """Adds or replaces a version. A field set to None is left out of the index."""
        in_chart = {key: index_fields[key] for key in ("description", "appVersion") if index_fields.get(key)}
        archive = chart_archive(name, version, **in_chart)
        self.files[f"/{name}-{version}.tgz"] = archive
        entry = {
            "apiVersion": "v2",
            "name": name,
            "version": version,
            "created": "2024-01-02T03:04:05.678Z",
            "digest": hashlib.sha256(archive).hexdigest(),
            "urls": [quote(f"{name}-{version}.tgz", safe="+")],
        } | index_fields
        self._entries.setdefault(name, {})[version] = {key: value for key, value in entry.items() if value is not None}
        self._write_index()
        return archive

    def remove_chart(self, name, version=None):
        for gone in [version] if version else list(self._entries[name]):
            del self._entries[name][gone]
            self.files.pop(f"/{name}-{gone}.tgz", None)
        self._write_index()

    def fail(self, path, status=200, **how):
        """Scripts the Answer for a path, `times` times or until `.faults` is cleared."""
        self.faults[path] = Answer(status, **how)

    def _write_index(self):
        entries = {name: list(versions.values()) for name, versions in self._entries.items() if versions}
        index = {"apiVersion": "v1", "entries": entries, "generated": "2024-01-02T03:04:05Z"}
        self.files["/index.yaml"] = yaml.dump(index, Dumper=yaml.CSafeDumper, encoding="utf-8")

    def _secure(self, client_certificates):
        with TemporaryDirectory() as folder:
            write_credentials(pki := Path(folder, "pki"))
            self.ca, self.certificate, self.key = (
                (pki / name).read_text() for name in ("ca.crt", "admin.crt", "admin.key")
            )
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pki / "api-server.crt", pki / "api-server.key")
        if client_certificates:
            context.load_verify_locations(cadata=self.ca)
            context.verify_mode = ssl.CERT_REQUIRED
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            if (fault := self.faults.get(request.path)) and fault.times is not None:
                fault.times -= 1
                if not fault.times:
                    del self.faults[request.path]
        if answer := fault or (self.handler and self.handler(request)):
            return answer
        if self._login and request.headers["Authorization"] != self._login:
            return Answer(401, {"WWW-Authenticate": 'Basic realm="charts"'}, b"")
        if (body := self.files.get(request.path)) is None:
            return Answer(404, body=b"not found")
        if not self.etags:
            return Answer(body=body)
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        unchanged = request.headers["If-None-Match"] == etag
        return Answer(304, {"ETag": etag}, b"") if unchanged else Answer(200, {"ETag": etag}, body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        upstream, target = self.server.upstream, urlsplit(self.path)
        stopped = upstream._stopped
        self.close_connection = True
        if stopped.is_set():
            return
        answer = upstream._answer(request := Request(self.command, unquote(target.path), self.headers, target.query))
        body = upstream.files.get(request.path, b"") if answer.body is None else answer.body
        if answer.hang_up:
            return
        if answer.drip == "headers":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        elif not answer.stall or answer.truncate is not None:
            self.send_response(answer.status)
            length = {} if answer.drip or "Transfer-Encoding" in answer.headers else {"Content-Length": len(body)}
            for name, value in (length | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body[: answer.truncate])
        while answer.drip and not stopped.wait(0.01):
            self.wfile.write(b"#")
        if answer.stall:
            stopped.wait()
        self.close_connection = answer.truncate is not None or stopped.is_set()

    def do_HEAD(self):
        self.do_GET()
