"""One program of a project (a front end or a back end) as `init` found it, and helpers for finding it."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError

POSTGRES = "PostgreSQL"


@dataclass(frozen=True)
class AppPart:
    stack: str
    """Its name for people."""
    folder: str
    """Relative to the project; `.` at its top. Commands and paths here are relative to the project too."""
    start: str
    """Empty where that cannot be told."""
    gate: str
    """The name of its script among the shipped gates."""
    is_front_end: bool = False
    setup: str | None = None
    build: str | None = None
    seed: str | None = None
    home: str = "/"
    env: dict[str, str] = field(default_factory=dict)
    copy: tuple[str, ...] = ()
    cache: tuple[str, ...] = ()
    test: str | None = None
    tests: tuple[str, ...] = ()
    gate_options: str = ""
    """Added to the last command of its gate."""
    notes: tuple[str, ...] = ()
    databases: tuple[str, ...] = ()
    """The database servers whose drivers it depends on."""
    migrate: str | None = None
    """Makes its tables, where it gets a database server of the sandbox's own."""
    is_checked_at_top: bool = False
    """Whether it belongs to a workspace whose own scripts check it."""


def text_of(path: Path) -> str:
    """The file's text, or nothing if it is missing or binary."""
    with suppress(UsageError):
        return read_text(path)
    return ""


def path_in(folder: str, name: str) -> str:
    return str(Path(folder, name))


def run_in(folder: str, command: str) -> str:
    return command if folder == "." else f"(cd {shlex.quote(folder)} && {command})"
