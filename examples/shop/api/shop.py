#!/usr/bin/python3
"""The shop's API: `shop serve`, `shop migrate` and `shop report`. libpq reads the PG* variables."""

import json
import re
import signal
import sys
import time
import tomllib
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psycopg2

CONFIG = tomllib.loads(Path("/etc/shop/shop.toml").read_text())
MIGRATIONS = Path("/etc/shop/migrations")
UPLOADS = Path("/var/lib/shop")


def query(sql: str, *values: object) -> list[tuple[Any, ...]]:
    with closing(psycopg2.connect("")) as database, database, database.cursor() as cursor:
        cursor.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else []


class Api(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/api/products":
            products = [row[0] for row in query("SELECT row_to_json(products) FROM products ORDER BY name")]
            self.reply(200, json.dumps({"currency": CONFIG["currency"], "products": products}).encode())
        elif (file := self.upload()) and file.exists():
            self.reply(200, file.read_bytes())
        else:
            self.reply(404)

    def do_PUT(self) -> None:
        if file := self.upload():
            file.write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(201 if file else 404)

    def upload(self) -> Path | None:
        match = re.fullmatch(r"/api/uploads/(\w[\w.-]*)", self.path)
        return UPLOADS / match[1] if match else None

    def reply(self, status: int, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "application/octet-stream")
        self.end_headers()
        self.wfile.write(body)


def serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    ThreadingHTTPServer(("127.0.0.1", 8000), Api).serve_forever()


def migrate() -> None:
    """Applies each new file in a transaction of its own. On a first install, the database may still be starting."""
    while True:
        try:
            query("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
            break
        except psycopg2.OperationalError as error:
            print(error, flush=True)
            time.sleep(1)
    for file in sorted(MIGRATIONS.glob("*.sql")):
        if not query("SELECT name FROM migrations WHERE name = %s", file.name):
            query(f"INSERT INTO migrations VALUES (%s); {file.read_text().replace('%', '%%')}", file.name)
            print(f"applied {file.name}")


def report() -> None:
    ((count,),) = query("SELECT count(*) FROM products")
    (UPLOADS / "report.txt").write_text(f"{count} products\n")


if __name__ == "__main__":
    try:
        {"serve": serve, "migrate": migrate, "report": report}[sys.argv[1]]()
    except psycopg2.Error as error:
        sys.exit(str(error))
