"""A fix's changes, file by file."""

import os
import re
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import PurePosixPath

from qaloop.sandbox.git import ABSENT, FileDiff
from qaloop.sandbox.scratch_repo import ScratchRepo


@dataclass(frozen=True)
class Insertion:
    above: list[str]
    """The old lines before it."""
    lines: list[str]


@dataclass(frozen=True)
class Change(FileDiff):
    """One changed file. Its contents are read only when asked for, so that a huge diff is refused quickly."""

    repo: ScratchRepo

    @property
    def local(self) -> str:
        """Its path from the project's folder. One outside it begins with `../`."""
        return os.path.relpath(f"/{self.path}", f"/{self.repo.source.subfolder}")

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def is_new(self) -> bool:
        return self.old_mode == ABSENT

    @property
    def is_deleted(self) -> bool:
        return self.new_mode == ABSENT

    @cached_property
    def old(self) -> str:
        return "" if self.is_new else self.repo.git.read(self.old_blob)

    @cached_property
    def new(self) -> str:
        return "" if self.is_deleted else self.repo.git.read(self.new_blob)

    @property
    def added(self) -> list[str]:
        """The new lines. One that was only indented differently is not new."""
        old, new = (Counter(map(str.strip, text.splitlines())) for text in (self.old, self.new))
        return [line for line in new - old if line]

    def gained(self, pattern: re.Pattern[str]) -> list[str]:
        """The matches that the old text did not have. Code that only moved gains nothing."""
        old, new = (
            Counter(" ".join(match[0].split()) for match in pattern.finditer(text))
            for text in (self.old, self.new)
        )
        return list(new - old)

    def insertions(self) -> list[Insertion]:
        if self.is_new or self.is_deleted:
            return []
        old, new = self.old.split("\n"), self.new.split("\n")
        hunks = self.repo.git.hunks(self.old_blob, self.new_blob)
        return [Insertion(old[:after], new[lines]) for after, lines in hunks]


def changes_between(repo: ScratchRepo, old: str, new: str) -> list[Change]:
    return [Change(**asdict(each), repo=repo) for each in repo.git.changed_files(old, new)]


def tree_changed(repo: ScratchRepo, start: str, changes: list[Change]) -> str:
    return repo.tree_with(start, {each.path: (each.new_mode, each.new_blob) for each in changes})
