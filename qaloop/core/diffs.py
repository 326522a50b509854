"""What a comparison of two commits has found, as it is stored and shown."""

from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from qaloop.core.record import Record
from qaloop.core.text import counted

EntryKind = Literal["bug", "change", "fixed"]


class SavedEntry(Record):
    kind: EntryKind
    title: str
    url: str
    before: str
    after: str
    """What each commit shows, in words."""
    flow: Path
    before_picture: Path | None = None
    after_picture: Path | None = None
    steps: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    """What follows from it, or has the same cause."""
    urls: tuple[str, ...] = ()
    """Every screen on which it was seen."""
    ticket: int | None = None

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        return self.model_dump(mode="json", exclude={"steps", "ticket"})


class Reach(Record):
    """How many of the changed lines ran."""

    reached: int = 0
    missed: dict[str, list[int]] = {}
    """The changed lines that never ran, by file."""
    unmeasured: tuple[str, ...] = ()
    """Changed files of which there is no telling, such as style sheets and templates."""

    @property
    def total(self) -> int:
        return self.reached + sum(map(len, self.missed.values()))

    @property
    def missed_ranges(self) -> list[str]:
        return [f"{file}:{_ranges(lines)}" for file, lines in self.missed.items()]


class Comparison(Record):
    base: str
    head: str
    """The commits, for people."""
    entries: tuple[SavedEntry, ...]
    reach: Reach
    moves: int
    walked: int
    seconds: float
    doubts: dict[str, str] = {}
    """What may be a new bug and could not be judged, with why."""
    breakdowns: tuple[str, ...] = ()
    """Where an app or a browser died or hung. What was to come after that was not compared."""
    notes: tuple[str, ...] = ()

    def of_kind(self, kind: str) -> list[SavedEntry]:
        return [each for each in self.entries if each.kind == kind]

    @property
    def exit_code(self) -> int:
        return 1 if self.of_kind("bug") else 3 if self.doubts or not self.moves else 0

    @property
    def sentence(self) -> str:
        nouns = {"bug": "new bug", "change": "change", "fixed": "fixed bug"}
        found = [counted(len(self.of_kind(kind)), noun) for kind, noun in nouns.items() if self.of_kind(kind)]
        if self.doubts:
            found.append(f"{counted(len(self.doubts), 'finding')} that could not be judged")
        if not found:
            return "No difference was found." if self.moves else "Nothing could be compared."
        return f"{' and '.join(filter(None, [', '.join(found[:-1]), found[-1]]))}."

    @property
    def effort(self) -> str:
        said = f"Compared {counted(self.moves, 'move')} and walked {counted(self.walked, 'screen')}"
        reach = self.reach
        ran = f" {reach.reached} of {counted(reach.total, 'changed line')} ran." if reach.total else ""
        return f"{said} in {self.seconds:.0f} s.{ran}"


def _ranges(lines: list[int]) -> str:
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda each: each[1] - each[0]))
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
