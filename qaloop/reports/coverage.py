"""Which screens a night saw at which conditions, and what it did not reach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from qaloop.core.conditions import DESKTOP, STANDARD, Condition
from qaloop.core.events import ScreenWalked
from qaloop.core.map import CheckedSubject, MappedScreen, Unreached
from qaloop.core.text import counted
from qaloop.core.users import FIRST, in_words, user_after
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class Row:
    """One page."""

    title: str
    url: str
    walked: tuple[bool, ...]
    """One for each of the grid's conditions."""
    states: int
    """How many of the map's screens it is."""
    states_walked: int


@dataclass(frozen=True)
class Coverage:
    conditions: tuple[Condition, ...]
    rows: list[Row]
    """Every page that was known by then; those with gaps first."""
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
        return sum(row.states_walked for row in self.rows)

    @property
    def sentence(self) -> str:
        """It gives no share: nothing knows how many screens an app has."""
        if not self.rows:
            return "No screen was reached."
        left = sum(row.states for row in self.rows) - self.walked
        known = f"Left unwalked: {counted(left, 'known screen')}. " if left else ""
        return f"Walked {counted(self.walked, 'screen')}. {known}The app may have more that no night found."

    @property
    def headings(self) -> list[tuple[str, str]]:
        return [
            (f"{each.width}×{each.height}", each.hardship or _locale_or_theme(each))
            for each in self.conditions
        ]


def coverage_of(night: int, tracker: Tracker) -> Coverage:
    screens = _as_of(night, tracker)
    conditions = tuple(
        dict.fromkeys([*STANDARD, *(each for screen in screens for each in screen.conditions)])
    )
    rows = [_row(states, conditions) for states in _by_page(screens)]
    unreached = defaultdict(list)
    for place in tracker.map.unreached():
        unreached[place.reason].append(place)
    return Coverage(
        conditions,
        sorted(rows, key=lambda row: (sum(row.walked), row.states_walked == row.states)),
        dict(unreached),
        tracker.map.checked_subjects(night),
    )


def _as_of(night: int, tracker: Tracker) -> list[MappedScreen]:
    """Each with the conditions at which that night walked it."""
    screens = [each for each in tracker.map.screens() if each.first_night <= night]
    # The map keeps only a screen's last walk, so the log has to speak for those that were walked again.
    is_outdated = any((each.walked_night or 0) > night for each in screens)
    walks = {each.url: each.conditions for each in tracker.nights.events(night, ScreenWalked) if is_outdated}
    return [
        each
        if each.walked_night == night
        else each.model_copy(update={"conditions": walks.get(each.url, ())})
        for each in screens
    ]


def _by_page(screens: Sequence[MappedScreen]) -> list[list[MappedScreen]]:
    """The map has a screen for each state of a page, such as a form with and without its error."""
    titles: dict[str, str] = {}
    pages = defaultdict(list)
    for screen in screens:
        address = urlsplit(screen.url)
        pages[address.path, address.fragment, titles.setdefault(screen.url, screen.title)].append(screen)
    return list(pages.values())


def _row(states: Sequence[MappedScreen], conditions: Sequence[Condition]) -> Row:
    walked = tuple(any(condition in each.conditions for each in states) for condition in conditions)
    plainest = min(states, key=lambda each: len(each.url))
    users = dict.fromkeys(user_after(each.route.steps) for each in states)
    who = "" if FIRST in users else f"As {' and '.join(map(in_words, users))}: "
    return Row(
        who + plainest.title, plainest.url, walked, len(states), sum(bool(each.conditions) for each in states)
    )


def _locale_or_theme(condition: Condition) -> str:
    return condition.theme if condition.locale == DESKTOP.locale else condition.locale
