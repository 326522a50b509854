"""Logs in with the project's login flow, and tells later whether that login still works."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from qaloop.core.conditions import Condition
from qaloop.core.errors import LoginFailed
from qaloop.core.flow import Flow
from qaloop.core.project import SIGNED_UP_FOLDER
from qaloop.core.steps import Expectation, Gesture, Goto, Type
from qaloop.core.users import FIRST
from qaloop.engine.given import plain_values
from qaloop.engine.saved_login import SavedLogin
from qaloop.engine.step_runner import RunOptions, StepRunner
from qaloop.screens.view import read_view
from qaloop.screens.words import leaves, masked

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage

LOGIN_PAGE = re.compile(r"(log|sign)[_-]?in", re.I)


@dataclass(frozen=True)
class _Signs:
    """What one page shows only to the logged-in user, and only to a visitor."""

    page: Goto
    of_the_user: frozenset[str]
    of_a_visitor: frozenset[str]


class Login:
    def __init__(self, stage: Stage, flow: Flow, user: str) -> None:
        self._stage, self.flow, self._user = stage, flow, user
        self.saved = SavedLogin(stage, flow)
        self._landing = stage.home
        self._signs: dict[tuple[str | None, Condition], _Signs | None] = {}

    def forget_saved(self) -> None:
        self.saved = SavedLogin(self._stage, self.flow)

    async def log_in(self, resumes: bool = False) -> bool:
        """False if it was to resume the saved login, and that no longer works."""
        driver, wanted = self._stage.driver, self._stage.driver.condition
        # The flow was written for one layout. On a phone, what it clicks or expects may be folded away.
        own = wanted.model_copy(update=self.flow.condition.model_dump(include={"width", "height"}))
        is_resized = own != wanted and "sizes" in driver.capabilities
        if is_resized:
            await driver.set_condition(own)
        if not resumes:
            with self._stage.sandbox.mailbox.set_aside():
                await self._run_flow()
            if self._user == self._stage.users.first:  # The others log in on data that steps have changed.
                await self.saved.save()
        elif not await self.saved.resume():
            return False
        if is_resized:
            await driver.set_condition(wanted)
        return True

    @property
    def _source(self) -> str | None:
        app = self._stage.project.config.app
        if self._user in app.users:
            return app.users[self._user].login
        return app.login if self._user == FIRST else f"{SIGNED_UP_FOLDER}/{self._user}.json"

    async def _run_flow(self) -> None:
        stage, steps = self._stage, self.flow.steps
        await stage.open_home_for(self.flow)
        verdict = await StepRunner(stage, RunOptions(), plain_values(self.flow)).run(steps)
        if verdict.is_drift:
            raise verdict.error(verdict.observed)
        if verdict.step:
            raise LoginFailed(
                f"The login ({self._source}) failed at step {verdict.step}. "
                f"{steps[verdict.step - 1]}: {verdict.observed}"
            )
        if (url := await stage.driver.location()).startswith("/"):
            self._landing = Goto(url=url)

    async def seems_lost(self, flow: Flow) -> bool:
        """Its form is on the screen, and the flow asked neither for that nor to log out."""
        if any(leaves(str(step)) for step in flow.steps) or not await self._shows_form():
            return False
        asked_for = {step.url for step in flow.steps if isinstance(step, Goto)} - {self._stage.home.url}
        opened = {step.url for step in self.flow.steps if isinstance(step, Goto)}
        here = await self._stage.driver.location()
        return not (here in asked_for and (here in opened or LOGIN_PAGE.search(here)))

    async def works(self) -> bool | None:
        """Opens a page that differs for visitors, and sees whom it takes us for. None if it cannot tell.

        It leaves the app on that page. The first call also makes a clean start, to learn the difference.
        """
        stage = self._stage
        if "addresses" not in stage.driver.capabilities or stage.is_native:
            return None
        # The first page comes first, since opening the one that the login ended on may log in again.
        key, pages = (stage.commit, stage.started_at), list(dict.fromkeys([stage.home, self._landing]))
        if stage.driver.condition != stage.started_at:
            await stage.driver.set_condition(stage.started_at)
        seen: dict[Goto, frozenset[str]] = {}
        if key not in self._signs:
            seen = {page: await self._read(page) for page in pages}
            self._signs[key] = await self._learn(pages)
        if not (signs := self._signs[key]):
            return await self._passes_its_own_check() or None
        now = seen.get(signs.page) or await self._read(signs.page)
        if now & signs.of_the_user or now & signs.of_a_visitor:
            return len(now & signs.of_the_user) >= len(now & signs.of_a_visitor)
        # One side may have no signs of its own, but only lack the other's.
        return None if signs.of_the_user and signs.of_a_visitor else not signs.of_the_user

    def is_checked_and_stays_home(self, flow: Flow, location: str) -> bool:
        """True if the login flow ends in a check, and this flow never leaves the first page."""
        home = self._stage.home
        stays = location == home.url and all(step == home for step in flow.steps if isinstance(step, Goto))
        return stays and isinstance(self.flow.steps[-1], Expectation)

    async def _passes_its_own_check(self) -> bool:
        """All that there is to go by where no page differs."""
        if not isinstance(check := self.flow.steps[-1], Expectation):
            return False
        await self._stage.open_page(self._landing)
        return (await StepRunner(self._stage).run([check], patience=0)).result == "passed"

    @property
    def has_signs(self) -> bool:
        """Whether `works` has found a page that differs for visitors."""
        return any(self._signs.values())

    async def _learn(self, pages: list[Goto]) -> _Signs | None:
        stage = self._stage
        await stage.open_as_a_visitor(stage.started_at)
        as_a_visitor = {page: await self._read(page) for page in pages}
        await stage.clean_start(stage.started_at)
        for step in stage.users.opening(self._user):
            await stage.perform(step)
        for page in pages:
            if (shown := await self._read(page)) != as_a_visitor[page]:
                return _Signs(page, shown - as_a_visitor[page], as_a_visitor[page] - shown)
        return None

    async def _read(self, page: Goto) -> frozenset[str]:
        """Its address and its parts, without the rows, whose data a flow may have changed."""
        await self._stage.open_page(page)
        view = await read_view(self._stage.driver)
        parts = (spot.node for spot in view.spots if not spot.is_in_row)
        return frozenset([view.place, *(f"{node.role} {masked(node.name or node.value)}" for node in parts)])

    async def _shows_form(self) -> bool:
        gestures = [step for step in self.flow.steps if isinstance(step, Gesture)]
        if (first := next((at for at, step in enumerate(gestures) if isinstance(step, Type)), None)) is None:
            return False
        fields = list(takewhile(lambda step: isinstance(step, Type), gestures[first:]))
        for step in gestures[first : first + len(fields) + 1]:  # With the button that sends them.
            target = getattr(step, "target", None)
            if target and not any(match.visible for match in await self._stage.driver.find(target)):
                return False
        return True
