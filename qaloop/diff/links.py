"""Follows the map's links on both commits at once, so that a page is compared when it is first opened."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.map import Move, Queue
from qaloop.core.steps import Goto
from qaloop.diff.mirror import Pair
from qaloop.diff.sides import Side
from qaloop.diff.tracing_player import Run

PAGES_AT_A_TIME = 6
"""They share one clean start, which takes as long as two of them."""


class Links:
    def __init__(self, head: Side) -> None:
        self.has_work = self.has_new_places = "addresses" in head.stage.driver.capabilities
        self._head, self._moves = head, head.context.tracker.map.moves
        self._has_begun = False

    async def open_some(self) -> None:
        await self._head.player.start()
        if not self._has_begun:
            self._has_begun = True
            await self._open(self._head.stage.home, None)
        while len(self._head.player.steps) < PAGES_AT_A_TIME and (move := self._next()):
            if move.url and not (move.needs_route or move.link or move.is_unsafe):
                await self._open(Goto(url=move.url), move)

    def _next(self) -> Move | None:
        """Further copies of a page wait for a turn of their own."""
        queue: Queue = "wide" if self.has_new_places else "other"
        if move := self._moves.take(self._head.context.night, 1, queue=queue, kind="open"):
            self._moves.finish(move, "done")
        else:
            self.has_work, self.has_new_places = self.has_new_places, False
        return move

    async def _open(self, page: Goto, by: Move | None) -> None:
        head = self._head
        with suppress(ActionError):
            await head.player.act(page)
            if not ((view := await head.player.look()).is_outside or head.stage.error_page):
                head.context.mapper.note(view, Flow(steps=(page,)), False, by, None)


def page_by_page(pair: Pair) -> Iterator[Pair]:
    """Or a bug on one page would hide those after it."""
    for moments in pair.together():
        yield Pair(*(Run([replace(each, steps=each.steps[-1:])]) for each in moments))
