"""Serves a mirror's folder. It writes nothing and remembers nothing, so a sync can run beside it."""

import asyncio
import signal
from collections.abc import Callable
from pathlib import Path

from aiohttp import web

from upkeep.helm.mirror.layout import INDEX, PUBLISHED, is_mirror, is_plain_file

_CONTENT_TYPES = {".yaml": "application/yaml", ".tgz": "application/gzip", ".prov": "text/plain"}


def application(root: Path) -> web.Application:
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def published(request: web.Request) -> web.FileResponse:
        name = request.match_info["name"]
        if not PUBLISHED.fullmatch(name) or not await asyncio.to_thread(is_plain_file, root, name):
            raise web.HTTPNotFound
        headers = {"Content-Type": _CONTENT_TYPES[Path(name).suffix]}
        if name == INDEX:
            headers["Cache-Control"] = "no-cache"
        return web.FileResponse(root / name, headers=headers)

    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/{name:.*}", published)])
    return app


async def serve(root: Path, address: str, port: int, say: Callable[[str], None]) -> None:
    """Runs until SIGTERM or SIGINT, and then lets the downloads under way finish."""
    root = root.resolve()
    if not is_mirror(root) and not is_plain_file(root, INDEX):
        say(f"{root} holds no mirror yet; /{INDEX} answers 404 until a sync has published one")
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    runner = web.AppRunner(application(root), access_log=None, shutdown_timeout=10)
    await runner.setup()
    try:
        await web.TCPSite(runner, address, port).start()
        host = f"[{address}]" if ":" in address else address
        say(f"Serving {root} at http://{host}:{runner.addresses[0][1]}")
        await stop.wait()
    finally:
        await runner.cleanup()
