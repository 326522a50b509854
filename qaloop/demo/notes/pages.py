"""One function a page, each returning HTML."""

from __future__ import annotations

from html import escape
from urllib.parse import urlencode

from notebook import TEXT_SIZES, Note, Notebook

FAVICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'%3E"
    "%3Crect width='32' height='32' rx='9' fill='%23b93f24'/%3E"
    "%3Cpath d='M9 11h14M9 16h14M9 21h8' stroke='white' stroke-width='2' stroke-linecap='round'/%3E%3C/svg%3E"
)
ICONS = {
    "notes": "M6 3h9l4 4v14H6zM10 12h5M10 16h5",
    "archive": "M3 5h18v4H3zM5 9v11h14V9M10 13h4",
    "settings": "M4 7h9m4 0h3M4 17h3m4 0h9M13 4h4v6h-4zM7 14h4v6H7z",
    "pin": "M8 3h8M10 3v6l-4 6h12l-4-6V3M12 15v6",
    "plus": "M12 5v14M5 12h14",
    "back": "m14 6-6 6 6 6",
}
NOTICES = {
    "saved": "Note saved.",
    "archived": "Note archived.",
    "restored": "Note restored.",
    "deleted": "Note deleted.",
    "configured": "Settings saved.",
}


def icon(name: str) -> str:
    return f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{ICONS[name]}"/></svg>'


def link(href: str, label: str, current: bool = False) -> str:
    state = ' aria-current="true"' if current else ""
    return f'<a href="{escape(href)}"{state}>{label}</a>'


def list_url(query: str = "", tag: str = "", order: str = "") -> str:
    filters = {"q": query, "tag": tag, "order": order}
    return ("/?" + urlencode({key: value for key, value in filters.items() if value})).rstrip("?")


def count(notes: list[Note]) -> str:
    return "1 note" if len(notes) == 1 else f"{len(notes)} notes"


def details(note: Note) -> str:
    pinned = f'<span class="pinned">{icon("pin")}Pinned</span>' if note.pinned else ""
    tags = "".join(f'<span class="tag">#{escape(tag)}</span>' for tag in note.tags)
    return f'<p class="details">{pinned}<time>{note.date}</time>{tags}</p>'


def card(note: Note, footer: str = "") -> str:
    return f"""<li class="card"><h2>{link(f"/notes/{note.id}", escape(note.title))}</h2>
      <p class="summary">{escape(note.summary)}</p>{details(note)}{footer}</li>"""


def archive_actions(note: Note) -> str:
    title = escape(note.title)
    return f"""<div class="actions">
      <form method="post" action="/notes/{note.id}/restore">
        <button aria-label="Restore {title}">Restore</button></form>
      <form method="post" action="/notes/{note.id}/delete" data-confirm="Delete “{title}” for good?">
        <button class="quiet" aria-label="Delete {title}">Delete</button></form></div>"""


def prose(text: str) -> str:
    """Blank lines separate paragraphs; a paragraph whose lines all start with "- " is a list."""
    html = ""
    for block in filter(str.strip, escape(text).split("\n\n")):
        lines = block.strip("\n").split("\n")
        if all(line.startswith("- ") for line in lines):
            html += "<ul>" + "".join(f"<li>{line[2:]}</li>" for line in lines) + "</ul>"
        else:
            html += "<p>" + "<br>".join(lines) + "</p>"
    return html


def layout(book: Notebook, title: str, content: str, done: str = "") -> str:
    sections = [("/", "notes", "All notes"), ("/archive", "archive", "Archive")]
    sections.append(("/settings", "settings", "Settings"))
    menu = "".join(link(href, icon(name) + label, label == title) for href, name, label in sections)
    notice = f'<p class="notice" role="status">{NOTICES[done]}</p>' if done in NOTICES else ""
    return f"""<!doctype html>
<html lang="en"><head>
  <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
  <title>{escape(title)} · {escape(book.name)}</title>
  <link rel="icon" href="{FAVICON}"><link rel="stylesheet" href="/static/style.css">
  <script src="/static/confirm.js" defer></script>
</head><body>
  <header class="sidebar">
    <p class="brand"><img src="{FAVICON}" alt="" width="30" height="30">{escape(book.name)}</p>
    <a class="button primary" href="/new">{icon("plus")}New note</a>
    <nav aria-label="Main">{menu}</nav>
  </header>
  <main>{notice}{content}</main>
</body></html>"""


def index(book: Notebook, query: str = "", tag: str = "", order: str = "", done: str = "") -> str:
    notes = book.find(query, tag, order)
    tags = link(list_url(query, "", order), "All tags", not tag)
    tags += "".join(link(list_url(query, name, order), escape(name), name == tag) for name in book.tags())
    orders = link(list_url(query, tag), "Newest first", order != "oldest")
    orders += link(list_url(query, tag, "oldest"), "Oldest first", order == "oldest")
    kept = "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">'
        for name, value in [("tag", tag), ("order", order)]
        if value
    )
    cards = f'<ul class="cards">{"".join(map(card, notes))}</ul>'
    content = f"""<div class="heading">
      <div><h1>All notes</h1><p class="count">{count(book.active())}</p></div>
      <form role="search" action="/">{kept}
        <input type="search" name="q" aria-label="Search notes" placeholder="Find a note"
          value="{escape(query)}"><button>Search</button></form></div>
      <div class="filters"><nav class="chips" aria-label="Tags">{tags}</nav>
        <nav class="orders" aria-label="Order">{orders}</nav></div>
      {cards if notes else '<p class="empty">No notes found.</p>'}
      <p class="tip">Pin a note to keep it at the top.</p>"""
    return layout(book, "All notes", content, done)


def reader(book: Notebook, note: Note, done: str = "") -> str:
    back, place = ("/archive", "archive") if note.archived else ("/", "notes")
    actions = f"""<div class="actions">
      <form method="post" action="/notes/{note.id}/pin">
        <button class="square" aria-pressed="{str(note.pinned).lower()}">
          {icon("pin")}</button></form>
      <form method="post" action="/notes/{note.id}/archive"><button>Archive note</button></form>
      <a class="button" href="/notes/{note.id}/edit">Edit</a></div>"""
    content = f"""<div class="toolbar"><a class="back" href="{back}">{icon("back")}Back to {place}</a>
      {archive_actions(note) if note.archived else actions}</div>
      <article class="sheet"><h1>{escape(note.title)}</h1>{details(note)}
        <div class="prose" data-size="{book.text_size}">{prose(note.body)}</div></article>"""
    return layout(book, note.title, content, done)


def editor(book: Notebook, note: Note | None, typed: dict[str, str] | None = None, error: str = "") -> str:
    stored = {"title": note.title, "body": note.body} if note else {}
    title, body, tags = (escape((typed or stored).get(name, "")) for name in ("title", "body", "tags"))
    heading, back = ("Edit note", f"/notes/{note.id}") if note else ("New note", "/")
    alert = f'<p class="error" role="alert">{escape(error)}</p>' if error else ""
    content = f"""<h1>{heading}</h1><form class="sheet fields" method="post">{alert}
      <div><label for="title">Title</label>
        <input id="title" name="title" maxlength="120" autocomplete="off" value="{title}"></div>
      <div><label for="body">Text</label><textarea id="body" name="body" rows="8">{body}</textarea></div>
      <div><label for="tags">Tags</label>
        <input id="tags" name="tags" autocomplete="off" aria-describedby="tags-hint" value="{tags}">
        <p class="hint" id="tags-hint">Separate tags with commas.</p></div>
      <div class="submit"><a class="button" href="{back}">Cancel</a><button class="primary">Save</button>
      </div></form>"""
    return layout(book, heading, content)


def archive(book: Notebook, done: str = "") -> str:
    notes = book.archived()
    cards = "".join(card(note, archive_actions(note)) for note in notes)
    content = f"""<h1>Archive</h1><p class="count">{count(notes)}</p>
      <div class="banner"><img src="/static/archive-box.svg" alt="" width="56" height="56">
        <p>Archived notes stay out of your list and your searches until you restore them. Nothing here is
        ever deleted unless you delete it yourself.</p></div>
      {f'<ul class="cards">{cards}</ul>' if notes else '<p class="empty">The archive is empty.</p>'}"""
    return layout(book, "Archive", content, done)


def settings(book: Notebook, done: str = "") -> str:
    sizes = "".join(
        f'<label><input type="radio" name="text_size" value="{size}"'
        f"{' checked' if size == book.text_size else ''}>{size.title()}</label>"
        for size in TEXT_SIZES
    )
    content = f"""<h1>Settings</h1><form class="sheet fields" method="post" action="/settings">
      <div><label for="name">Notebook name</label>
        <input id="name" name="name" maxlength="24" autocomplete="off" value="{escape(book.name)}"></div>
      <fieldset id="text-size"><legend>Text size</legend><div class="choices">{sizes}</div></fieldset>
      <p class="prose sample" id="sample" data-size="{book.text_size}">This is how your notes will read.</p>
      <div class="actions"><button class="primary">Save settings</button></div></form>
      <script src="/static/settings.js"></script>"""
    return layout(book, "Settings", content, done)


def missing(book: Notebook) -> str:
    content = '<h1>Nothing here</h1><p class="empty">This page does not exist, or its note was deleted.</p>'
    return layout(book, "Nothing here", content)
