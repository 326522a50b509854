"""Shares a survey's work between its queues and its sequences.

Work is counted in steps and not in seconds, so that a seed repeats a run.
"""

from typing import Literal

from qaloop.core.map import Move, Queue

Work = Queue | Literal["sequences"]
SHARES: dict[Work, int] = {"wide": 12, "walk": 2, "other": 2, "sequences": 4}
"""So while new places and forms wait, they get most of the time, and nothing else stands still."""
HEAD_START = 200
"""So many steps go to new places and forms before the first sequence."""
STEPS_OF_A_WALK = 40
STEPS_OF_A_PROOF = 10
STEPS_OF_A_START = 4


class Turns:
    def __init__(self) -> None:
        self._due: dict[Work, float] = dict.fromkeys(SHARES, 0.0)
        self._due["sequences"] = HEAD_START / SHARES["wide"]

    def order(self) -> list[Work]:
        """The first of these that has any work goes next."""
        return ["named", *sorted(self._due, key=self._due.__getitem__)]

    def charge(self, work: Work, steps: int) -> None:
        if work in self._due:
            # Those that had nothing to do must not save up their turns.
            self._due = {each: max(due, self._due[work]) for each, due in self._due.items()}
            self._due[work] += steps / SHARES[work]


def cost_of(move: Move, proofs: int) -> int:
    own = STEPS_OF_A_WALK if move.kind in ("walk", "strain") else STEPS_OF_A_START + len(move.route.steps)
    return own + STEPS_OF_A_PROOF * proofs
