"""Spares a clean start the login, by putting back the data and the browser's state as a login left them."""

from __future__ import annotations

import time
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from qaloop.core.conditions import Condition
from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.steps import ElementExpectation, ExpectUrl, Goto
from qaloop.drivers.protocol import Resumable
from qaloop.engine.step_runner import StepRunner
from qaloop.screens.view import read_view
from qaloop.screens.words import masked

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage

LIFE_SECONDS = 120
"""Shorter than any usual token's life, so that none runs out in the middle of a flow."""


@dataclass(frozen=True)
class _Saved:
    condition: Condition
    at: float
    state: Any
    landing: Goto
    shown: frozenset[str]


class SavedLogin:
    """For one build of the app."""

    def __init__(self, stage: Stage, flow: Flow) -> None:
        self.outlasts_a_restart = False
        """Until that is seen, the session may lie in the server's memory, with what flows put in it."""
        self._stage = stage
        last = takewhile(lambda step: isinstance(step, ElementExpectation | ExpectUrl), flow.steps[::-1])
        self._checks = [*last][::-1]
        self._saved: _Saved | None = None
        self._has_failed = False

    def fits(self, condition: Condition) -> bool:
        saved = self._saved
        is_fresh = saved and time.monotonic() - saved.at < LIFE_SECONDS
        return bool(saved and is_fresh and saved.condition == _at_any_size(condition))

    async def save(self) -> None:
        """Just after the login's last step."""
        driver, self._saved = self._stage.driver, None
        if self._has_failed or not isinstance(driver, Resumable) or not self._stage.can_undo:
            return
        url, state = await driver.location(), await driver.save_state()
        if state and url.startswith("/") and self._stage.sandbox.save_checkpoint():
            condition = _at_any_size(driver.condition)
            self._saved = _Saved(condition, time.monotonic(), state, Goto(url=url), await self._shown())

    async def resume(self) -> bool:
        """Whether the page on which the login ended takes us for the user. If not, none is saved again."""
        saved, driver, works = self._saved, self._stage.driver, False
        if saved and isinstance(driver, Resumable):
            try:
                async with driver.restoring(saved.state):
                    await self._stage.perform(saved.landing)
                works = await self._is_logged_in(saved)
            except ActionError:
                works = False
        self.outlasts_a_restart, self._has_failed = works, not works
        self._saved = saved if works else None
        return works

    async def _is_logged_in(self, saved: _Saved) -> bool:
        shown = await self._shown()
        if not self._checks or self._stage.error_page:
            return shown == saved.shown and not self._stage.error_page
        # A greeting may be gone by now, but nothing may have come in its place, as a login link would.
        verdict = await StepRunner(self._stage).run(self._checks, patience=0)
        return shown <= saved.shown and verdict.result == "passed"

    async def _shown(self) -> frozenset[str]:
        view = await read_view(self._stage.driver)
        parts = (spot.node for spot in view.spots)
        return frozenset([view.place, *(f"{node.role} {masked(node.name or node.value)}" for node in parts)])


def _at_any_size(condition: Condition) -> Condition:
    """A login runs at its own."""
    return condition.model_copy(update={"width": 0, "height": 0})
