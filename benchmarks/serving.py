"""A folder served on loopback, and a browser that may load nothing else."""

import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver


@contextmanager
def served(folder: Path, under: str = "", is_utf8: bool = False) -> Iterator[str]:
    """Gives the address. `under` is a leading part of each address that the folder does not have."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            return super().translate_path(path.removeprefix(under))

        def guess_type(self, path: str) -> str:
            kind = super().guess_type(path)
            return f"{kind}; charset=utf-8" if is_utf8 and kind == "text/html" else kind

        def log_message(self, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder)))
    server.handle_error = lambda *arguments: None  # The browser hangs up when a page is left.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()


@asynccontextmanager
async def driver_for(folder: Path, under: str = "", is_utf8: bool = False) -> AsyncIterator[WebDriver]:
    with served(folder, under, is_utf8) as url:
        driver = WebDriver(DriverSettings(url=url))
        try:
            yield driver
        finally:
            await driver.close()
