"""What a comparison has found: one entry for each cause."""

from dataclasses import dataclass, field
from typing import get_args

from qaloop.core.diffs import EntryKind
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.steps import Action
from qaloop.core.targets import Target
from qaloop.diff.differences import Difference
from qaloop.engine.findings import LAYOUT
from qaloop.screens.places import place_of

MOST_ALSO = 12
ABOUT_LOOKS = (*LAYOUT, "contrast", "broken-image")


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
    culprits: list[Target] = field(default_factory=list)
    """For a fault that concerns these elements alone."""
    spoils: bool = False
    """Whether whatever differs later in a sequence may only follow from it."""
    spoiled_places: set[str] = field(default_factory=set)
    """For a fault that a page has as it loads: whatever differs there may only follow from it."""
    ticket: int | None = None

    @property
    def is_a_failure(self) -> bool:
        """Something fails on one commit. Otherwise the two merely differ."""
        return self.kind != "change" or self.finding is not None

    def add_also(self, sentence: str) -> None:
        if sentence not in (self.title, *self.also) and len(self.also) < MOST_ALSO:
            self.also.append(sentence)

    def is_about(self, difference: Difference) -> bool:
        """Whether the difference, on the same screen, is this fault seen another way."""
        is_about_looks = bool(self.finding and self.finding.walker in ABOUT_LOOKS)
        if difference.aspect == "pixels" or (difference.aspect == "looks" and not is_about_looks):
            return is_about_looks
        # A label is cut short, and what has no words is known by its role.
        names = {line.text[:40] or line.role for line in (difference.old, difference.new) if line}
        return any((each.name or each.text or each.role or "")[:40] in names for each in self.culprits)

    def explains(self, change: "Entry") -> bool:
        is_there = place_of(change.url) in map(place_of, self.urls)
        if is_there and self.spoils and (last := _last_use(self.flow)) and last == _last_use(change.flow):
            return True
        return all(
            each.causes & self.causes or (is_there and self.is_about(each)) for each in change.differences
        )

    def absorb(self, differences: list[Difference]) -> None:
        for each in differences:
            self.causes |= each.causes
            self.add_also(str(each))


def _last_use(flow: Flow) -> Action | None:
    last = [step for step in flow.steps if isinstance(step, Action)][-1:]
    return last[0] if last and getattr(last[0], "target", None) else None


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
        """A change that only follows from a bug, or from its cure, is folded into that."""
        entry.urls.add(entry.url)
        self._entries.append(entry)
        for change in [each for each in self._entries if not each.is_a_failure]:
            causes = (each for each in self._entries if each.is_a_failure and each.explains(change))
            if cause := next(causes, None):
                self.fold(change, cause)

    def fold(self, change: Entry, cause: Entry) -> None:
        self._entries = [each for each in self._entries if each is not change]
        cause.absorb(change.differences)
        cause.causes |= change.causes
        cause.urls |= change.urls

    def explain(self, cause: str) -> bool:
        return any(cause in each.causes for each in self._entries)

    def of_difference(self, difference: Difference) -> Entry | None:
        return next((each for each in self._entries if each.causes & difference.causes), None)

    def of_place(self, place: str) -> Entry | None:
        return next((each for each in self._entries if place in each.spoiled_places), None)

    def of_fault(self, finding: Finding) -> Entry | None:
        marks = {finding.fingerprint, finding.untraced}
        return next((each for each in self._entries if each.fingerprints & marks), None)
