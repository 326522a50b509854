"""A short survey of the base, for a project that has no corpus yet. It walks no screen and files nothing."""

from collections.abc import Iterable
from itertools import cycle

from qaloop.core.findings import Finding
from qaloop.core.map import Queue
from qaloop.diff.sides import Side
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import Filer, Filing
from qaloop.survey.surveyor import Surveyor

WIDE_FIRST: tuple[Queue, ...] = ("named", "wide", "other")
OTHERS_FIRST: tuple[Queue, ...] = ("named", "other", "wide")
ORDERS = (*[WIDE_FIRST] * 4, OTHERS_FIRST)
"""New places and forms get most of the moves."""


class _NoFiler(Filer):
    async def file(
        self, findings: Iterable[Finding], same_as: int | None = None, is_shrunk: bool = False
    ) -> list[Filing]:
        return [Filing("dropped") for _ in findings]


async def survey(side: Side, budget: TimeBudget) -> None:
    """The routes that reach something new go into that side's corpus."""
    context = side.context
    context.filer = _NoFiler(side.stage, context.tracker, None)
    surveyor, moves = Surveyor(context), context.tracker.map.moves
    await surveyor.begin()
    for order in cycle(ORDERS):
        offers = (moves.take(context.night, 1, surveyor.standing_at, queue) for queue in order)
        if not (budget.is_left() and (move := next(filter(None, offers), None))):
            return
        await surveyor.make(move)
