"""The screens that wait for their forms and lists to be tried."""

from qaloop.core.sequences import Steps
from qaloop.diff.moments import Moment
from qaloop.screens.spots import FIELDS, TOGGLES

SCREENS_A_KIND = 6
"""Screens come in the order of the sequences, those near the change first. One more kind of field is worth
as much as having come this many screens earlier."""


class ScreenQueue:
    def __init__(self) -> None:
        self._ranks: dict[Steps, float] = {}
        self._offered = 0

    def __len__(self) -> int:
        return len(self._ranks)

    def offer(self, steps: Steps, moment: Moment) -> None:
        fields = [line for line in moment.lines if line.role in FIELDS | TOGGLES]
        is_filled = any(line.value for line in fields if line.role == "textbox")
        variety = len({line.role for line in fields}) + is_filled
        self._ranks.setdefault(steps, self._offered / SCREENS_A_KIND - variety)
        self._offered += 1

    def take(self) -> Steps:
        steps = min(self._ranks, key=self._ranks.__getitem__)
        del self._ranks[steps]
        return steps
