"""A short survey of the base, for a project that has no corpus yet. It walks no screen and files nothing."""

from collections.abc import Iterable
from itertools import cycle

from qaloop.core.findings import Finding
from qaloop.core.map import MoveKind, Queue
from qaloop.core.sequences import KeptSequence, Steps, key_of
from qaloop.diff.sides import Side
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import Filer, Filing
from qaloop.survey.surveyor import Surveyor

Source = tuple[Queue, MoveKind | None]
WIDE_FIRST: tuple[Source, ...] = (("named", None), ("wide", None), ("other", None))
CONTROLS_FIRST: tuple[Source, ...] = (("named", None), ("wide", "operate"), *WIDE_FIRST)
OTHERS_FIRST: tuple[Source, ...] = (("named", None), ("other", None), *WIDE_FIRST)
ORDERS = (*[WIDE_FIRST] * 4, OTHERS_FIRST)
ORDERS_WITH_A_DOM = (*[CONTROLS_FIRST] * 6, WIDE_FIRST, OTHERS_FIRST)
"""Controls get most of the moves, since links and forms have work of their own."""


class _NoFiler(Filer):
    async def file(
        self, findings: Iterable[Finding], same_as: int | None = None, is_shrunk: bool = False
    ) -> list[Filing]:
        return [Filing("dropped") for _ in findings]


async def survey(side: Side, budget: TimeBudget) -> list[KeptSequence]:
    """Every route that had an effect, with its worth if it reached something new."""
    context, routes = side.context, list[Steps]()
    context.filer = _NoFiler(side.stage, context.tracker, None)
    surveyor, moves = Surveyor(context, is_for_everyone=False), context.tracker.map.moves
    surveyor.on_route = routes.append
    await surveyor.begin()
    for order in cycle(ORDERS_WITH_A_DOM if "dom" in side.stage.driver.capabilities else ORDERS):
        offers = (moves.take(context.night, 1, surveyor.standing_at, *source) for source in order)
        if not (budget.is_left() and (move := next(filter(None, offers), None))):
            break
        await surveyor.make(move)
    worth = {each.key: each.worth for each in context.tracker.corpus.since(0)[0]}
    starts = {steps[:length] for steps in routes for length in range(len(steps))}
    return [
        KeptSequence(key=key_of(steps), steps=steps, worth=worth.get(key_of(steps), 0))
        for steps in dict.fromkeys(routes)
        if steps not in starts or worth.get(key_of(steps))
    ]
