"""Shares a survey's work between its queues and its sequences.

Work is counted in steps and not in seconds, so that a seed repeats a run.
"""

from dataclasses import dataclass, replace
from typing import Literal

from qaloop.core.map import Move, Queue
from qaloop.engine.stage import Stage

Work = Queue | Literal["sequences"]


@dataclass(frozen=True)
class Pace:
    shares: dict[Work, int]
    delays: dict[Work, int]
    """So many steps go to new places and forms before that work has its first turn."""
    steps_of_a_start: int
    steps_of_a_walk: int


USUAL = Pace(
    {"wide": 12, "data": 12, "walk": 2, "other": 2, "sequences": 4}, {"data": 100, "sequences": 200}, 4, 40
)
"""While new places and forms wait, they get most of the time, and nothing else stands still."""
AFTER_A_CHANGE = replace(USUAL, shares=USUAL.shares | {"sequences": 56}, delays={"data": 100})
"""The map keeps a third, since a change to a central file is near to nearly every sequence."""
SLOW_TO_LOAD = Pace(
    {"wide": 3, "data": 1, "walk": 2, "other": 1, "sequences": 12}, {"walk": 200, "data": 200}, 40, 300
)
"""Each move of the map loads the app anew, so sequences go wide far sooner."""


class Turns:
    def __init__(self, stage: Stage, is_first: bool = True) -> None:
        """Only the first survey of a night begins with new places and forms alone."""
        self._stage, self._is_first = stage, is_first
        self._due: dict[Work, float] = dict.fromkeys(USUAL.shares, 0.0)
        self.favours_changes = False
        """Whether sequences that lead to changed code wait to be played."""

    @property
    def _pace(self) -> Pace:
        if self._stage.is_slow_to_load:
            return SLOW_TO_LOAD
        return AFTER_A_CHANGE if self.favours_changes else USUAL

    def order(self) -> list[Work]:
        """The first of these that has any work goes next."""
        return ["named", *sorted(self._due, key=self._when)]

    def charge(self, work: Work, steps: int) -> None:
        if work in self._due:
            # Those that had nothing to do must not save up their turns.
            self._due = {each: max(due, self._when(work)) for each, due in self._due.items()}
            self._due[work] += steps / self._pace.shares[work]

    def cost_of(self, move: Move, further_steps: int) -> int:
        pace, is_walk = self._pace, move.kind in ("walk", "strain")
        own = pace.steps_of_a_walk if is_walk else pace.steps_of_a_start + len(move.route.steps)
        return own + further_steps

    def _when(self, work: Work) -> float:
        delay = self._pace.delays.get(work, 0) if self._is_first else 0
        return max(self._due[work], delay / self._pace.shares["wide"])
