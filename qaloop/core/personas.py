"""Personas are Markdown files. A project's own, in `qa/personas/`, win over the shipped ones."""

from pathlib import Path

from qaloop.core.assets import asset_folder
from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError
from qaloop.core.record import Record


class Persona(Record):
    name: str
    text: str


def load_persona(name: str, given: Path) -> Persona:
    folders = (asset_folder("personas"), given / "qa" / "personas")
    files = {file.stem.lower(): file for folder in folders for file in folder.glob("*.md")}
    if not (file := files.get(name.lower())):
        raise UsageError(f'There is no persona called "{name}". Choose from: {", ".join(sorted(files))}.')
    return Persona(name=name.lower(), text=read_text(file).strip())
