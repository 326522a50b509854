"""An app with a login, a menu, a dialog, a form, 250 rows and a deletion: python3 shop.py FOLDER PORT"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DELETED = Path(sys.argv[1], "deleted")
SESSIONS = set()
HOME = """<h1>Shop</h1><a href="/door" aria-label="Door">Door</a> <a href="/books">Books</a>
<button onclick="menu.hidden = false">Account</button>
<div id="menu" role="menu" hidden><button role="menuitem" onclick="box.showModal()">Invite</button></div>
<dialog id="box" aria-label="Invite"><form action="/invited" method="post">
<input type="email" name="to" aria-label="Friend" required><button>Send</button></form></dialog>"""
BOOK = """<h1>A book</h1><form method="post" action="/delete"><button>Delete all</button></form>
<button onclick="this.after('Price: $' + 1 / 'x')">Price</button>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        session = self.headers.get("Cookie", "").removeprefix("session=")
        titles = [] if DELETED.exists() else [f"t{n:x}z" for n in range(250)]
        if self.path == "/login":
            SESSIONS.add(session := f"s{id(self)}{len(SESSIONS)}")
            self.answer(303, Location="/", **{"Set-Cookie": f"session={session}; HttpOnly"})
        elif self.path == "/closed":
            self.answer(200, "<h1>Closed</h1>")
        elif session not in SESSIONS:
            self.answer(303, Location="/closed")
        elif self.path == "/door":  # A logout that no word gives away.
            SESSIONS.remove(session)
            self.answer(200, "<h1>Bye</h1>")
        elif self.path == "/books":
            self.answer(200, "<h1>Books</h1>" + "".join(f'<p><a href="/books/{t}">{t}</a>' for t in titles))
        elif self.path == "/" or self.path.removeprefix("/books/") in titles:
            self.answer(200, HOME if self.path == "/" else BOOK)
        else:
            self.answer(404, "Nothing")

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/delete":
            DELETED.touch()
        self.answer(200, "<h1>Deleted</h1>" if self.path == "/delete" else "<h1>Invited</h1>")

    def answer(self, status, body="", **headers):
        content = f"<!doctype html><meta charset=utf-8><title>{body[4:].split('<')[0]}</title>{body}".encode()
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
