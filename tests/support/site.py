"""Pages served on loopback."""

import mimetypes
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

HEAD = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Test</title>'


class Site:
    """`pages` maps a path to HTML, to a file, or to a function of the request that gives (status, body).

    A third item, if there is one, holds further headers.
    """

    def __init__(self, tls=None):
        self.pages = {}
        self.requests = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                site.requests.append((self.command, self.path))
                path = urlsplit(self.path).path
                page = site.pages.get(path)
                reply = page(self) if callable(page) else (200, page) if page else (404, "Not found")
                status, body, headers = (*reply, {})[:3]
                content = body.read_bytes() if isinstance(body, Path) else body.encode()
                self.send_response(status)
                self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "text/html; charset=utf-8")
                self.send_header("Content-Length", str(len(content)))
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_DELETE = answer

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, True, do_handshake_on_connect=False)
        self._server.handle_error = lambda *arguments: None  # The browser hangs up when a page is left.
        self.url = f"http://127.0.0.1:{self._server.server_port}/"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
