"""A fix's changes, file by file."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from qaloop.gate.ledger import ABSENT, Ledger

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


@dataclass(frozen=True)
class Insertion:
    above: list[str]
    """The old lines before it."""
    lines: list[str]


@dataclass(frozen=True)
class Change:
    """Contents are read when they are first asked for, so that a huge diff is refused quickly."""

    ledger: Ledger
    path: str
    """From the top of the repository."""
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    lines_changed: int | None
    """None for a binary file."""

    @property
    def local(self) -> str:
        """From the project's folder; a path outside it begins with `../`."""
        return os.path.relpath(f"/{self.path}", f"/{self.ledger.source.subfolder}")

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
        return "" if self.is_new else self.ledger.read(self.old_blob)

    @cached_property
    def new(self) -> str:
        return "" if self.is_deleted else self.ledger.read(self.new_blob)

    @property
    def added(self) -> list[str]:
        """The lines that are new, but for their indentation."""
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
        hunks = _HUNK.findall(self.ledger.diff("-U0", "--inter-hunk-context=0", self.old_blob, self.new_blob))
        return [
            Insertion(old[: int(after)], new[int(start) - 1 :][: int(count or 1)])
            for after, _, start, count in hunks
        ]


def changes_between(ledger: Ledger, old: str, new: str) -> list[Change]:
    raw = ledger.git("diff-tree", "-r", "--no-renames", "-z", old, new).split("\0")[:-1]
    counts = ledger.git("diff-tree", "-r", "--no-renames", "--numstat", "-z", old, new).split("\0")[:-1]
    changes = []
    for facts, path, count in zip(raw[::2], raw[1::2], counts, strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = facts.lstrip(":").split()
        added, removed, _ = count.split("\t", 2)
        lines = None if added == "-" else int(added) + int(removed)
        changes.append(Change(ledger, path, old_mode, new_mode, old_blob, new_blob, lines))
    return changes


def tree_changed(ledger: Ledger, start: str, changes: list[Change]) -> str:
    return ledger.tree_with(start, {each.path: (each.new_mode, each.new_blob) for each in changes})
