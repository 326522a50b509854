"""Serve a notebook on this computer: python3 server.py FOLDER PORT"""

from __future__ import annotations

import re
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pages
from notebook import InvalidNoteError, Note, Notebook

STATIC = {f"/static/{file.name}": file for file in (Path(__file__).parent / "static").iterdir()}
TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Reply:
    body: str = ""
    status: int = 200
    content_type: str = "text/html"
    location: str = ""


def redirect(location: str) -> Reply:
    return Reply(status=303, location=location)


def locate(book: Notebook, path: str) -> tuple[Note | None, str]:
    """The note and the action in a path such as /notes/3/edit."""
    match = re.fullmatch(r"/notes/([0-9]{1,9})(?:/(\w+))?", path)
    return (book.notes.get(int(match[1])), match[2] or "") if match else (None, "")


def get(book: Notebook, path: str, query: dict[str, str]) -> Reply:
    note, action = locate(book, path)
    done = query.get("done", "")
    if path in STATIC:
        file = STATIC[path]
        return Reply(file.read_text(encoding="utf-8"), content_type=TYPES[file.suffix])
    if path == "/":
        return Reply(
            pages.index(book, query.get("q", ""), query.get("tag", ""), query.get("order", ""), done)
        )
    if path == "/new":
        return Reply(pages.editor(book, None))
    if path == "/archive":
        return Reply(pages.archive(book, done))
    if path == "/settings":
        return Reply(pages.settings(book, done))
    if note and not action:
        return Reply(pages.reader(book, note, done))
    if note and action == "edit":
        return Reply(pages.editor(book, note))
    return Reply(pages.missing(book), 404)


def post(book: Notebook, path: str, form: dict[str, str]) -> Reply:
    note, action = locate(book, path)
    title, tags = form.get("title", ""), form.get("tags", "")
    body = form.get("body", "").replace("\r\n", "\n")
    try:
        if path == "/new":
            return redirect(f"/notes/{book.add(title, body, tags).id}?done=saved")
        if note and action == "edit":
            book.edit(note, title, body, tags)
            return redirect(f"/notes/{note.id}?done=saved")
    except InvalidNoteError as error:
        return Reply(pages.editor(book, note, form, str(error)))
    if path == "/settings":
        book.configure(form.get("name", ""), form.get("text_size", ""))
        return redirect("/settings?done=configured")
    if note and action == "pin":
        book.toggle_pin(note)
        return redirect(f"/notes/{note.id}")
    if note and action == "archive":
        book.archive(note)
        return redirect("/?done=archived")
    if note and note.archived and action == "restore":
        book.restore(note)
        return redirect(f"/notes/{note.id}?done=restored")
    if note and note.archived and action == "delete":
        book.delete(note)
        return redirect("/archive?done=deleted")
    return Reply(pages.missing(book), 404)


class Handler(BaseHTTPRequestHandler):
    folder: Path
    writing = threading.Lock()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        self.answer(get(Notebook.load(self.folder), url.path, dict(parse_qsl(url.query))))

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        with self.writing:
            book = Notebook.load(self.folder)
            reply = post(book, urlsplit(self.path).path, dict(parse_qsl(sent, keep_blank_values=True)))
            if reply.location:
                book.save(self.folder)
        self.answer(reply)

    def answer(self, reply: Reply) -> None:
        body = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", f"{reply.content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        if reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # A few tabs loading at once overflow the default of 5.


if __name__ == "__main__":
    Handler.folder, port = Path(sys.argv[1]), int(sys.argv[2])
    with Server(("127.0.0.1", port), Handler) as server:
        print(f"Notes is at http://127.0.0.1:{port}/", flush=True)
        server.serve_forever()
