"""The notes, the rules for changing them, and the file that holds them."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

FILE_NAME = "notebook.json"
TEXT_SIZES = ("small", "medium", "large")


class InvalidNoteError(ValueError):
    """The note cannot be saved; the message is for the user."""


@dataclass(frozen=True)
class Note:
    id: int
    title: str
    body: str
    tags: list[str]
    created: str
    pinned: bool = False
    archived: bool = False

    @property
    def date(self) -> str:
        moment = datetime.fromisoformat(self.created)
        return f"{moment.day} {moment:%b %Y}"

    @property
    def summary(self) -> str:
        line = self.body.partition("\n")[0]
        return line if len(line) <= 120 else line[:119].rstrip() + "…"

    def matches(self, query: str) -> bool:
        text = " ".join([self.title, self.body, *self.tags])
        return query.strip() in text


def parse_tags(text: str) -> list[str]:
    tags = (tag.strip().lower() for tag in text.split(","))
    return list(dict.fromkeys(tag for tag in tags if tag))


def parse_title(text: str) -> str:
    if not text:
        raise InvalidNoteError("Give the note a title.")
    return text.strip()[:120]


@dataclass
class Notebook:
    notes: dict[int, Note] = field(default_factory=dict)
    name: str = "Notes"
    text_size: str = "medium"

    @classmethod
    def load(cls, folder: Path) -> Notebook:
        if not (folder / FILE_NAME).exists():
            return cls()
        stored = json.loads((folder / FILE_NAME).read_text(encoding="utf-8"))
        notes = [Note(**note) for note in stored.pop("notes").values()]
        return cls({note.id: note for note in notes}, **stored)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{FILE_NAME}.new"
        draft.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")
        draft.replace(folder / FILE_NAME)

    def active(self) -> list[Note]:
        return [note for note in self.notes.values() if not note.archived]

    def archived(self) -> list[Note]:
        return [note for note in self.notes.values() if note.archived]

    def tags(self) -> list[str]:
        return sorted({tag for note in self.active() for tag in note.tags})

    def find(self, query: str = "", tag: str = "", order: str = "newest") -> list[Note]:
        notes = [note for note in self.active() if note.matches(query) and (not tag or tag in note.tags)]
        if order == "oldest":
            notes.sort(key=lambda note: note.date)
        else:
            notes.sort(key=lambda note: note.created, reverse=True)
        return sorted(notes, key=lambda note: not note.pinned)

    def add(self, title: str, body: str = "", tags: str = "", created: str = "") -> Note:
        created = created or datetime.now().astimezone().isoformat()
        note_id = max(self.notes, default=0) + 1
        self.notes[note_id] = Note(note_id, parse_title(title), body.strip(), parse_tags(tags), created)
        return self.notes[note_id]

    def edit(self, note: Note, title: str, body: str, tags: str) -> None:
        title = parse_title(title)
        self.notes[note.id] = replace(note, title=title, body=body.strip(), tags=parse_tags(tags))

    def toggle_pin(self, note: Note) -> None:
        self.notes[note.id] = replace(note, pinned=not note.pinned)

    def archive(self, note: Note) -> None:
        self.notes[note.id] = replace(note, archived=True)

    def restore(self, note: Note) -> None:
        self.notes[note.id] = Note(note.id, note.title, note.summary, note.tags, note.created, note.pinned)

    def delete(self, note: Note) -> None:
        del self.notes[note.id]

    def configure(self, name: str, text_size: str) -> None:
        self.name = name.strip()[:24] or "Notes"
        if text_size in TEXT_SIZES:
            self.text_size = text_size
