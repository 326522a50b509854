"""Which screens a night saw at which conditions, and what it did not reach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from qaloop.core.conditions import DESKTOP, STANDARD, Condition
from qaloop.core.map import CheckedSubject, MappedScreen, Unreached
from qaloop.core.text import counted
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class Row:
    title: str
    url: str
    walked: tuple[bool, ...]
    """One for each of the grid's conditions."""


@dataclass(frozen=True)
class Coverage:
    conditions: tuple[Condition, ...]
    rows: list[Row]
    """Every screen that any night knows; those with gaps first."""
    unreached: dict[str, list[Unreached]]
    """By reason."""
    subjects: list[CheckedSubject]
    """The forms and lists that data checks met."""

    @property
    def data_sentence(self) -> str:
        if not self.subjects:
            return "No form or list got data checks."
        checked = sum(bool(each.done) and not each.trouble for each in self.subjects)
        troubled = sum(bool(each.trouble) for each in self.subjects)
        ran = f"Data checks ran on {checked} of {len(self.subjects)} forms and lists"
        return f"{ran}, and did not understand {troubled}." if troubled else f"{ran}."

    @property
    def walked(self) -> int:
        return sum(any(row.walked) for row in self.rows)

    @property
    def sentence(self) -> str:
        """It gives no share: nothing knows how many screens an app has."""
        if not self.rows:
            return "No screen was reached."
        left = len(self.rows) - self.walked
        known = f"Left unwalked: {counted(left, 'known screen')}. " if left else ""
        return f"Walked {counted(self.walked, 'screen')}. {known}The app may have more that no night found."

    @property
    def headings(self) -> list[tuple[str, str]]:
        return [
            (f"{each.width}×{each.height}", each.hardship or _locale_or_theme(each))
            for each in self.conditions
        ]


def coverage_of(night: int, tracker: Tracker) -> Coverage:
    screens = tracker.map.screens()
    tonight = [screen.conditions if screen.walked_night == night else () for screen in screens]
    conditions = tuple(dict.fromkeys([*STANDARD, *(each for seen in tonight for each in seen)]))
    rows = [_row(screen, seen, conditions) for screen, seen in zip(screens, tonight, strict=True)]
    unreached = defaultdict(list)
    for place in tracker.map.unreached():
        unreached[place.reason].append(place)
    return Coverage(
        conditions,
        sorted(rows, key=lambda row: sum(row.walked)),
        dict(unreached),
        tracker.map.checked_subjects(night),
    )


def _row(screen: MappedScreen, seen: Sequence[Condition], conditions: Sequence[Condition]) -> Row:
    return Row(screen.title, screen.url, tuple(condition in seen for condition in conditions))


def _locale_or_theme(condition: Condition) -> str:
    return condition.theme if condition.locale == DESKTOP.locale else condition.locale
