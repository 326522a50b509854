"""Personas are Markdown files. A project's own, in `qa/personas/`, win over the shipped ones."""

import re
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import Field, field_validator

from qaloop.core.assets import asset_folder
from qaloop.core.conditions import Condition, Theme
from qaloop.core.documents import load_document
from qaloop.core.errors import UsageError
from qaloop.core.locales import Locale
from qaloop.core.record import Record
from qaloop.core.steps import Viewport
from qaloop.core.text import one_line

LONGEST = 10_000
"""Characters. A persona is sent with every call."""
LONGEST_SETTINGS = 1_000
"""Characters. YAML is slow to read."""
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


class Persona(Record):
    name: str = Field(min_length=1)
    text: str = Field(min_length=1, max_length=LONGEST)
    description: str = ""
    """For whoever reads the file."""
    viewport: Viewport | None = None
    theme: Theme | None = None
    locale: Locale | None = None
    user: str | None = None
    """As whom it begins."""
    pointer: bool = True
    screenshots: bool | Literal["always"] = True
    """True leaves them to the model; "always" also shows it each new screen."""

    @field_validator("viewport", mode="before")
    @classmethod
    def _may_be_written_as_a_size(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        if not (size := re.fullmatch(r"(\d+) ?[x×] ?(\d+)", given)):
            raise ValueError("write it like 390x844")
        return size.groups()

    def applied_to(self, condition: Condition) -> Condition:
        width, height = self.viewport or (condition.width, condition.height)
        own = self.model_dump(include={"theme", "locale"}, exclude_none=True)
        return condition.model_copy(update={"width": width, "height": height, **own})


def load_persona(name: str, given: Path) -> Persona:
    """`name` is that of a file, or else a line of text that is the persona itself."""
    files, line = _files(given), name.strip()
    if file := files.get(_slug(line.lower().removesuffix(".md"))):
        return _read(file)
    if len(line.split()) < 2:
        raise UsageError(
            f'There is no persona called "{one_line(name)}". Choose from: {", ".join(sorted(files))}. '
            'Or describe one, like "a nurse on a night shift".'
        )
    if len(line) > LONGEST:
        raise UsageError(f"A persona may have at most {LONGEST:,} characters.")
    return Persona(name=one_line(line, 40), text=line)


def all_personas(given: Path) -> list[Persona]:
    return [_read(file) for _, file in sorted(_files(given).items())]


def _files(given: Path) -> dict[str, Path]:
    folders = (asset_folder("personas"), given / "qa" / "personas")
    files = (file for folder in folders for file in folder.glob("[!.]*.[mM][dD]"))
    return {_slug(file.stem): file for file in files if file.stem.lower() != "readme"}


def _slug(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.lower())


def _read(file: Path) -> Persona:
    def parse(whole: str) -> dict[str, Any]:
        parts = _FRONT_MATTER.match(whole.lstrip())
        if not parts and whole.lstrip().startswith("---"):
            raise ValueError("the settings need a line of --- before them and another after them")
        head, text = parts.groups() if parts else ("", whole)
        if len(head) > LONGEST_SETTINGS:
            raise ValueError(f"the lines between --- may have {LONGEST_SETTINGS:,} characters at most")
        try:
            settings = yaml.safe_load(head) or {}
        except yaml.YAMLError as error:
            raise ValueError(one_line(str(error))) from error
        if not isinstance(settings, dict):
            raise ValueError("the lines between --- must each read key: value")
        return settings | {"name": _slug(file.stem), "text": text.strip()}

    return load_document(file, parse, Persona)


class Exploration(Record):
    persona: str
    condition: Condition
    subject: str
    """The kind of its charter, then the screen, commit or passage that this was about."""
    charter: str
    """In a line."""
    notes: str = ""
