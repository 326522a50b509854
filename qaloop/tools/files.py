"""The fixer's file tools. They stay inside the work tree, whatever a symlink says."""

from pathlib import Path

from pydantic import Field

from qaloop.core.errors import ActionError
from qaloop.core.record import Record
from qaloop.core.tools import Answer, Tool
from qaloop.sandbox.git import ask_git

MAX_ANSWER = 20_000


class Folder(Record):
    path: str = "."


class Search(Folder):
    text: str = Field(min_length=1)


class Reading(Record):
    path: str
    from_line: int = Field(1, ge=1)


class Writing(Record):
    path: str
    content: str


class Editing(Record):
    path: str
    old: str = Field(min_length=1, description="Must occur exactly once.")
    new: str


def file_tools(folder: Path) -> list[Tool]:
    def inside(path: str) -> Path:
        place = (folder / path).resolve()
        if not place.is_relative_to(folder) or ".git" in place.relative_to(folder).parts:
            raise ActionError(f"{path} is outside the project's files.")
        return place

    async def list_files(given: Folder) -> Answer:
        listing = ("ls-files", "--cached", "--others", "--exclude-standard", "--", str(inside(given.path)))
        return _limited(ask_git(folder, *listing) or "No files.")

    async def search(given: Search) -> Answer:
        grep = ("grep", "-nIiF", "--untracked", "-e", given.text, "--", str(inside(given.path)))
        return _limited(ask_git(folder, *grep) or "No matches.")

    async def read(given: Reading) -> Answer:
        lines = _read(inside(given.path)).splitlines(keepends=True)
        return _limited("".join(lines[given.from_line - 1 :]) or "(Nothing.)")

    async def write(given: Writing) -> Answer:
        _write(inside(given.path), given.content)
        return Answer(f"Wrote {given.path}.")

    async def edit(given: Editing) -> Answer:
        text = _read(inside(given.path))
        if (count := text.count(given.old)) != 1:
            raise ActionError(f"The old text occurs {count} times in {given.path}, and must occur once.")
        _write(inside(given.path), text.replace(given.old, given.new))
        return Answer(f"Edited {given.path}.")

    return [
        Tool("file_list", "List the files in a folder.", Folder, list_files),
        Tool("file_search", "Find the lines that hold some text.", Search, search),
        Tool("file_read", "Read a file.", Reading, read),
        Tool("file_write", "Write a whole file.", Writing, write),
        Tool("file_edit", "Replace one piece of a file.", Editing, edit),
    ]


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise ActionError(f"Cannot read {path.name}: {error.strerror}.") from error


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
    except OSError as error:
        raise ActionError(f"Cannot write {path.name}: {error.strerror}.") from error


def _limited(text: str) -> Answer:
    if len(text) <= MAX_ANSWER:
        return Answer(text)
    shown = text[:MAX_ANSWER]
    return Answer(f"{shown}\n(Cut after {len(shown.splitlines())} lines.)")
