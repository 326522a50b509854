"""A folder served on loopback, and a browser that may load nothing else."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver


@asynccontextmanager
async def driver_for(folder: Path, under: str = "") -> AsyncIterator[WebDriver]:
    """`under` is a leading part of each address that the folder does not have."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            return super().translate_path(path.removeprefix(under))

        def log_message(self, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder)))
    server.handle_error = lambda *arguments: None  # The browser hangs up when a page is left.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    driver = WebDriver(DriverSettings(url=f"http://127.0.0.1:{server.server_port}/"))
    try:
        yield driver
    finally:
        await driver.close()
        server.shutdown()
