"""The screens that wait for their forms and lists to be tried."""

from qaloop.core.sequences import Steps
from qaloop.diff.moments import Moment
from qaloop.screens.spots import FIELDS, TOGGLES

MANY_FIELDS = 4
"""To type in. Such a form most likely holds a record."""


class ScreenQueue:
    def __init__(self) -> None:
        self._varieties: dict[Steps, int] = {}
        self._taken = 0

    def __len__(self) -> int:
        return len(self._varieties)

    def offer(self, steps: Steps, moment: Moment) -> None:
        fields = [line for line in moment.lines if line.role in FIELDS | TOGGLES]
        typed = [line for line in fields if line.role in ("textbox", "spinbutton")]
        is_filled, is_long = any(line.value for line in typed), len(typed) >= MANY_FIELDS
        self._varieties.setdefault(steps, len({line.role for line in fields}) + is_filled + 2 * is_long)

    def take(self) -> Steps:
        """In turn, the one with the most kinds of field and the earliest, which is nearest to the change."""
        self._taken += 1
        waiting = self._varieties
        steps = max(waiting, key=waiting.__getitem__) if self._taken % 2 else next(iter(waiting))
        del waiting[steps]
        return steps
