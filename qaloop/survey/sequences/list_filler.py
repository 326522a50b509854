"""Once some gestures have added or removed a row, repeats them until the list is full or empty."""

from collections import Counter, deque
from dataclasses import dataclass
from random import Random

from qaloop.screens.lists import row_count
from qaloop.screens.view import View
from qaloop.survey.sequences.mutations import varied
from qaloop.survey.sequences.novelty import general_place
from qaloop.survey.sequences.player import Player

MOST_GESTURES = 3
"""That it takes to add or remove a row, such as a link, a form and the way back."""
FIRST_TURNS = 12
"""Each later try at the same list goes twice as far, and is rarer."""


@dataclass(frozen=True)
class _Moment:
    url: str
    rows: int
    steps: int


class ListFiller:
    def __init__(self, player: Player, rng: Random) -> None:
        self._player, self._rng = player, rng
        self._moments: deque[_Moment] = deque(maxlen=MOST_GESTURES)
        self._tries: Counter[tuple[str, bool]] = Counter()

    def begin(self) -> None:
        self._moments.clear()

    async def between_gestures(self) -> None:
        view = await self._player.look()
        if any(spot.is_in_dialog for spot in view.spots):
            return
        rows, here = row_count(view), [each for each in self._moments if each.url == view.url]
        if here and abs(rows - here[-1].rows) in (1, 2):  # A table's first row brings its headings.
            grows, start = rows > here[-1].rows, here[-1]
            if not grows and self._rng.random() < 0.5:  # A hover or a tick may have had to come first.
                start = next(each for each in here if each.rows == start.rows)
            await self._repeat(view, start, grows)
            self._moments.clear()
            view = await self._player.look()
        self._moments.append(_Moment(view.url, row_count(view), len(self._player.steps)))

    async def _repeat(self, view: View, start: _Moment, grows: bool) -> None:
        tries = self._tries[key := (general_place(view.place), grows)]
        if self._rng.random() > 1 / (2 + tries) ** (2 if grows else 1):
            return
        cycle = self._player.steps[start.steps :]
        for turn in range(FIRST_TURNS << min(tries, 3)):
            await self._player.play(varied(cycle, turn), opens=False)
            before, view = view, await self._player.look()
            change = row_count(view) - row_count(before)
            # As a full page is emptied, the next one's rows move up.
            is_emptying = change < 0 or (not change and _names(view) - _names(before))
            if not (change > 0 if grows else is_emptying and row_count(view)):
                break
            self._tries[key] += turn == 1


def _names(view: View) -> set[str]:
    return {spot.name for spot in view.spots if spot.is_in_row}
