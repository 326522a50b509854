"""The fixer's file tools. They stay inside the work tree, whatever a symlink says."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from pydantic import Field

from qaloop.core.errors import ActionError
from qaloop.core.record import Record
from qaloop.core.tools import Answer, Tool
from qaloop.gate.fixer_tree import FixerTree
from qaloop.sandbox.git import GitError

MAX_ANSWER = 20_000
MAX_FILE_BYTES = 5_000_000
LONGEST_MATCH = 300
MOST_OF_A_FILE = 10


class ListArguments(Record):
    path: str = "."


class SearchArguments(ListArguments):
    text: str = Field(min_length=1, pattern=r"^[^\x00]*$")


class FileArguments(Record):
    path: str


class ReadArguments(FileArguments):
    from_line: int = Field(1, ge=1)


class WriteArguments(FileArguments):
    content: str


class EditArguments(FileArguments):
    old: str = Field(min_length=1, description="Must occur exactly once.")
    new: str


class FileTools:
    def __init__(self, fixer_tree: FixerTree, require_editable: Callable[[str], None]) -> None:
        """`require_editable` takes a path from the project's folder, and raises `ActionError`."""
        self._fixer_tree, self._require_editable = fixer_tree, require_editable

    def tools(self) -> list[Tool]:
        return [
            Tool("file_list", "List the files in a folder.", ListArguments, self._list),
            Tool(
                "file_search",
                "Find the lines that hold some text, in any letter case.",
                SearchArguments,
                self._search,
            ),
            Tool("file_read", "Read a file.", ReadArguments, self._read),
            Tool("file_write", "Write a whole file.", WriteArguments, self._write),
            Tool("file_edit", "Replace one piece of a file.", EditArguments, self._edit),
            Tool("file_restore", "Undo your changes to a file or folder.", FileArguments, self._restore),
        ]

    async def _list(self, given: ListArguments) -> Answer:
        with _as_action_error(given.path):
            return _limited("\n".join(self._fixer_tree.files(self._inside(given.path))) or "No files.")

    async def _search(self, given: SearchArguments) -> Answer:
        try:
            found = self._fixer_tree.search(given.text, self._inside(given.path))
        except GitError:
            return Answer("No matches.")
        return _limited("\n".join(_around(given.text, line) for line in _few_of_each_file(found.split("\n"))))

    async def _read(self, given: ReadArguments) -> Answer:
        lines = self._text(given.path).removeprefix("\ufeff").split("\n")[given.from_line - 1 :]
        return _limited("\n".join(lines) or "(Nothing.)", given.from_line)

    async def _write(self, given: WriteArguments) -> Answer:
        self._put(given.path, given.content)
        return Answer(f"Wrote {given.path}.")

    async def _edit(self, given: EditArguments) -> Answer:
        text, old, new = self._text(given.path), given.old, given.new
        if text.count("\r\n") * 2 > text.count("\n"):  # The model is shown no carriage returns.
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if (count := text.count(old)) != 1:
            raise ActionError(f"The old text occurs {count} times in {given.path}, and must occur once.")
        self._put(given.path, text.replace(old, new))
        return Answer(f"Edited {given.path}.")

    async def _restore(self, given: FileArguments) -> Answer:
        folder, name = os.path.split(given.path)  # A link is itself put back, and not followed.
        place = self._inside(given.path) if name in ("", ".", "..") else self._inside(folder) / name
        with _as_action_error(given.path):
            self._fixer_tree.restore([place])
        return Answer(f"{given.path} is as it was.")

    def _inside(self, path: str) -> Path:
        with _as_action_error(path):
            place, top = (self._fixer_tree.folder / path).resolve(), self._fixer_tree.top
        if not place.is_relative_to(top) or ".git" in map(str.lower, place.relative_to(top).parts):
            raise ActionError(f"{path} is outside the project's files.")
        return place

    def _text(self, path: str) -> str:
        place = self._inside(path)
        with _as_action_error(path):
            if not place.is_file() or place.stat().st_size > MAX_FILE_BYTES:
                raise ActionError(f"{path} is not a file of at most {MAX_FILE_BYTES:,} bytes. Try file_list.")
            return place.read_bytes().decode(errors="surrogateescape")

    def _put(self, path: str, text: str) -> None:
        place = self._inside(path)
        self._require_editable(os.path.relpath(place, self._fixer_tree.folder))
        with _as_action_error(path):
            if place.exists() and not place.is_file():
                raise ActionError(f"{path} is not a file.")
            content = text.encode(errors="surrogateescape")
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(content)


@contextmanager
def _as_action_error(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, GitError) as error:  # A loop of links is a RuntimeError.
        raise ActionError(f"Cannot use {path}: {getattr(error, 'strerror', None) or error}") from error


def _few_of_each_file(matches: list[str]) -> Iterator[str]:
    """One drawing or table of numbers would fill the answer."""
    files = [(path, list(own)) for path, own in groupby(matches, lambda line: re.split(r":\d+:", line)[0])]
    most = MOST_OF_A_FILE if sum(bool(path) for path, _ in files) > 1 else len(matches)
    for path, own in files:
        yield from own[:most]
        if len(own) > most:
            yield f"{path}: {len(own) - most} more. Give it as path to see them."


def _around(text: str, match: str) -> str:
    """One line of a minified file would fill the answer."""
    parts = re.match(r"(.*?:\d+:)(.*)", match)
    if not parts or len(line := parts[2]) <= LONGEST_MATCH:
        return match
    start = max(0, line.lower().find(text.lower()) - LONGEST_MATCH // 3)
    end = start + LONGEST_MATCH
    return parts[1] + "…" * bool(start) + line[start:end] + "…" * (end < len(line))


def _limited(text: str, first_line: int = 1) -> Answer:
    if len(text) <= MAX_ANSWER:
        return Answer(text)
    shown = text[:MAX_ANSWER].rpartition("\n")[0] or text[:MAX_ANSWER]
    return Answer(f"{shown}\n(Cut before line {first_line + shown.count(chr(10)) + 1}.)")
