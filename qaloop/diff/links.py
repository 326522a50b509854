"""Follows the map's links on both commits at once, so that a page is compared when it is first opened."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import Action, Goto
from qaloop.diff.mirror import Pair
from qaloop.diff.sides import Side
from qaloop.diff.tracing_player import Run

PAGES_AT_A_TIME = 6
"""They share one clean start, which takes as long as two of them."""


class Links:
    def __init__(self, head: Side) -> None:
        self.has_work = self.has_new_places = "addresses" in head.stage.driver.capabilities
        """Once there are no new places, further copies of known ones follow."""
        self.opened = 0
        self._head = head
        self._pages: deque[Action] = deque([head.stage.home])
        """To open before the map's next link."""

    async def open_some(self) -> None:
        await self._head.player.start()
        while len(self._head.player.steps) < PAGES_AT_A_TIME:
            if self._pages:
                await self._open(self._pages.popleft(), None)
            elif not (move := self._next_link()):
                return
            # The others need steps before them, or may log out. They are left to the search.
            elif move.url and not (move.needs_route or move.link or move.is_unsafe):
                await self._open(Goto(url=move.url), move)

    def split(self, pair: Pair) -> list[Pair]:
        """A pair for each page, so that a bug on one does not hide those after it."""
        if lost := pair.head.moments[len(pair.base.moments) or 1 :]:  # The base has hung or died.
            self._pages += (each.actions[-1] for each in lost)
            self.has_work = True
        return [
            Pair(*(Run([replace(each, steps=each.steps[-1:])]) for each in moments))
            for moments in pair.together()
        ]

    def _next_link(self) -> Move | None:
        moves, night = self._head.context.tracker.map.moves, self._head.context.night
        move = moves.take(night, 1, queue="wide", kind="open")
        self.has_new_places = move is not None
        move = move or moves.take(night, 1, queue="other", kind="open")
        self.has_work = move is not None
        if move:
            moves.finish(move, "done")
        return move

    async def _open(self, page: Action, by: Move | None) -> None:
        head = self._head
        self.opened += 1
        with suppress(ActionError):
            await head.player.act(page)
            if not ((view := await head.player.look()).is_outside or head.stage.error_page):
                head.context.mapper.note(view, Flow(steps=(page,)), False, by, None)
