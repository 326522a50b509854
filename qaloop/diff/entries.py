"""What a comparison has found: one entry for each cause."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from qaloop.core.diffs import EntryKind
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.diff.differences import Difference

MOST_ALSO = 12


@dataclass(eq=False)
class Entry:
    kind: EntryKind
    title: str
    url: str
    before: str
    after: str
    flow: Flow
    pictures: tuple[bytes | None, bytes | None] = (None, None)
    """Before and after, with the difference marked."""
    finding: Finding | None = None
    """Where a walker, a rule or a flow fails."""
    differences: list[Difference] = field(default_factory=list)
    also: list[str] = field(default_factory=list)
    """What follows from it, or has the same cause."""
    urls: set[str] = field(default_factory=set)
    """Every screen on which it was seen."""
    causes: set[str] = field(default_factory=set)
    fingerprints: set[Fingerprint] = field(default_factory=set)
    spoils: Literal["nothing", "page", "sequence"] = "nothing"
    """How far whatever differs after it may only follow from it."""
    ticket: int | None = None

    def add_also(self, sentence: str) -> None:
        if sentence not in (self.title, *self.also) and len(self.also) < MOST_ALSO:
            self.also.append(sentence)

    def absorb(self, differences: list[Difference]) -> None:
        for each in differences:
            self.causes |= each.causes
            self.add_also(str(each))


class Entries:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self.doubts: dict[str, str] = {}
        """What looked like a new bug and could not be judged, with why."""

    def __len__(self) -> int:
        return len(self._entries)

    def in_order(self) -> list[Entry]:
        return sorted(self._entries, key=lambda each: get_args(EntryKind).index(each.kind))

    def add(self, entry: Entry) -> None:
        """A change that only follows from this bug, or from its cure, is folded into it."""
        entry.urls.add(entry.url)
        for each in self._entries[:] if entry.kind != "change" else ():
            if each.kind == "change" and all(one.causes & entry.causes for one in each.differences):
                self.fold(each, entry)
        self._entries.append(entry)

    def fold(self, change: Entry, cause: Entry) -> None:
        self._entries = [each for each in self._entries if each is not change]
        cause.absorb(change.differences)
        cause.causes |= change.causes
        cause.urls |= change.urls

    def explain(self, cause: str) -> bool:
        return any(cause in each.causes for each in self._entries)

    def of_difference(self, difference: Difference) -> Entry | None:
        return next((each for each in self._entries if each.causes & difference.causes), None)

    def of_fault(self, finding: Finding) -> Entry | None:
        marks = {finding.fingerprint, finding.untraced}
        return next((each for each in self._entries if each.fingerprints & marks), None)
