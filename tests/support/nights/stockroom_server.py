"""The club with the shop's page and a stored list. It runs as a project's own server."""

import os
import sqlite3
from contextlib import closing
from html import escape
from pathlib import Path

import club

SEED = """CREATE TABLE IF NOT EXISTS items AS
SELECT 1 AS id, 'Rope' AS name, 'Coiled' AS note UNION SELECT 2, 'Tent', 'Green'"""


def run(statement, *values):
    with closing(sqlite3.connect(Path(os.environ["DATA"], "stock.db"))) as database, database:
        return database.execute(statement, values).fetchall()


def form(button, name="", note=""):
    return f"""<form method="post"><label>Name <input name="name" required value="{escape(name)}"></label>
<label>Note <input name="note" value="{escape(note)}"></label><button>{button}</button></form>"""


class StoredSessions:
    """They outlast a restart, so that a clean start need not log in again."""

    def get(self, key):
        return next((user for (user,) in run("SELECT user FROM sessions WHERE key = ?", key)), None)

    def __setitem__(self, key, user):
        run("INSERT INTO sessions VALUES (?, ?)", key, user)

    def pop(self, key, _):
        run("DELETE FROM sessions WHERE key = ?", key)


class Handler(club.Handler):
    def own_(self):
        own = [
            f'<a href="/notes/{at}">{text}</a>' for at, (by, text) in enumerate(club.notes) if by == self.user
        ]
        self.show("Front", Path("index.html").read_text() + "".join(own))

    def own_about(self):
        self.show("About", Path("about.html").read_text())

    def own_items(self):
        name, note = self.sent.get("name", "").strip(), self.sent.get("note", "")
        if self.rest:
            return self.edit(name)
        if name:
            run("INSERT INTO items SELECT max(id) + 1, ?, ? FROM items", name, note)
            return self.go("/items")
        items = run("SELECT id, name FROM items")
        rows = "".join(f'<li><a href="/items/{key}">{escape(text)}</a></li>' for key, text in items)
        shelves = min(len(items), 2)  # Planted: it breaks the rule.
        return self.show("Items", f'<ul>{rows}</ul><p>Shelf <b id="shelf">{shelves}</b></p>{form("Add")}')

    def edit(self, name):
        if not (found := run("SELECT name, note FROM items WHERE id = ? + 0", self.rest)):
            return self.show("Not found", status=404)
        if name:
            run("UPDATE items SET name = ? WHERE id = ? + 0", name, self.rest)  # Planted: the note is lost.
            return self.go("/items")
        return self.show("Edit", form("Save", *found[0]))


if __name__ == "__main__":
    run(SEED)
    run("CREATE TABLE IF NOT EXISTS sessions (key, user)")
    club.sessions = StoredSessions()
    club.serve(Handler)
