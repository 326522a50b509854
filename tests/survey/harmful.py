"""An app whose pages do harm. The arguments are its port, and the paths that its first page links to."""

import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HEAD = '<!doctype html><html lang="en"><title>Shop</title>'
NAMES = {"/kill": "Orders", "/hang": "Reports", "/forget": "Settings", "/logout": "Log out", "/fine": "Help"}
LOGIN_FORM = '<form action="/enter"><label>User <input name="user"></label><button>Enter</button></form>'
NAMES |= {"/end": "Done for today", "/shutdown": "Shut down"}
PORT, *LINKED = sys.argv[1:]
visits = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, cookie = self.path.partition("?")[0], None
        visits.append(path)
        if path == "/late":
            threading.Timer(1, os._exit, [1]).start()
        if path in ("/kill", "/shutdown"):
            print("Fatal: no orders table", flush=True)
            os._exit(1)
        if path == "/hang":
            print("Waiting for the report lock", flush=True)
            time.sleep(3600)
        if path == "/fine" and "/mortal" in LINKED:  # Not this page's doing: see the last lines.
            time.sleep(3)
        if path in ("/enter", "/forget", "/logout", "/end"):
            cookie = "user=ann" if path == "/enter" else "user=; Max-Age=0"
        is_signed_in = path == "/enter" or "user=ann" in self.headers.get("Cookie", "")
        links = "".join(f'<p><a href="{each}">{NAMES[each]}</a>' for each in LINKED if each in NAMES)
        body = f"<h1>{NAMES.get(path, 'Shop')}</h1>{links if path in ('/', '/enter') else ''}"
        body += '<p><a href="/">Hello, Ann</a>' if is_signed_in else ""
        body += LOGIN_FORM if path == "/" and (not is_signed_in or "/form-for-all" in LINKED) else ""
        body += "<p>Total: $NaN" if "/form-for-all" in LINKED else ""
        body += "<p>You have been logged out." if path == "/end" else ""
        body += "<p>Total: $NaN" if visits.count("/worn") > 1 else ""
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write((HEAD + body).encode())


if "/mortal" in LINKED:
    threading.Timer(3, os._exit, [1]).start()
ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler).serve_forever()
