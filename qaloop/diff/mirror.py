"""Has one commit make each move that the other has just made."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from qaloop.core.errors import ActionError
from qaloop.core.sequences import Steps
from qaloop.diff.moments import Moment
from qaloop.diff.sides import Side, Sides
from qaloop.diff.tracing_player import Run
from qaloop.drivers.protocol import Chance, Repeatable
from qaloop.survey.sequences.player import SequenceOver

SEED = 1


@dataclass(eq=False)
class Pair:
    """One sequence on both commits. Their moments have the same numbers, as far as both got."""

    base: Run
    head: Run
    twin: Run = field(default_factory=Run)

    def together(self) -> Iterator[tuple[Moment, Moment]]:
        return zip(self.base.moments, self.head.moments, strict=False)

    @property
    def is_whole(self) -> bool:
        """Whether both made every move."""
        return 0 < len(self.base.moments) == len(self.head.moments)


class Mirror:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides

    @asynccontextmanager
    async def led_by(
        self,
        leader: Side,
        wants_picture: Callable[[Moment], bool] = lambda _: False,
        twin: Side | None = None,
    ) -> AsyncIterator[list[Pair]]:
        """Whatever the leader's player does within it, the other does too. Gives a pair for each start."""
        sides, player, pairs = self._sides, leader.player, list[Pair]()
        followers = [sides.other(leader), *filter(None, [twin])]
        queues = [asyncio.Queue[tuple[Pair, Moment | None] | None]() for _ in followers]

        def tell(moment: Moment | None) -> None:
            for queue in queues:
                queue.put_nowait((pairs[-1], moment))

        def on_start(run: Run) -> None:
            pairs.append(Pair(run, Run()) if leader is sides.base else Pair(Run(), run))
            # Both begin at a whole minute. The twin keeps real chance, to show what depends on it.
            self._set_chance(Chance(SEED, time.time() // 60 * 60))
            tell(None)

        player.on_start, player.on_moment, player.wants_picture = on_start, tell, wants_picture
        player.needs_start = True
        tasks = [asyncio.create_task(self._follow(*each)) for each in zip(followers, queues, strict=True)]
        try:
            yield pairs
            for queue in queues:
                queue.put_nowait(None)
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            player.on_start, player.on_moment = lambda _: None, lambda _: None
            for side in (leader, *followers):
                side.player.wants_picture = lambda _: False
            self._set_chance(None)  # A verdict must hold for whoever replays the flow.

    async def play(
        self, leader: Side, steps: Steps, pictures: bool = False, twin: Side | None = None
    ) -> Pair:
        """From a clean start. With `pictures`, the last moments have them."""
        sides = self._sides
        async with self.led_by(leader, twin=twin) as pairs:
            await leader.player.start()
            with suppress(SequenceOver):
                await leader.player.play(steps)
                await leader.player.look()
        [pair] = pairs
        for side, run in ((sides.base, pair.base), (sides.head, pair.head), (twin, pair.twin)):
            if pictures and side and run.moments and "screenshots" in side.stage.driver.capabilities:
                with suppress(ActionError):
                    run.moments[-1].png = await side.stage.driver.screenshot()
        return pair

    async def _follow(self, side: Side, queue: asyncio.Queue[tuple[Pair, Moment | None] | None]) -> None:
        sides, player, before = self._sides, side.player, None
        while told := await queue.get():
            pair, moment = told
            if not moment:
                await player.start()
                setattr(
                    pair,
                    "base" if side is sides.base else "head" if side is sides.head else "twin",
                    player.run,
                )
            elif not player.run.is_over:
                await player.follow(moment, before)
                # What only the head can do is new, and may have faults. What only the base can is gone.
                pair.base.is_over |= player.run.is_over and side is sides.head
            before = moment

    def _set_chance(self, chance: Chance | None) -> None:
        for side in (self._sides.base, self._sides.head):
            if isinstance(side.stage.driver, Repeatable):
                side.stage.driver.chance = chance
