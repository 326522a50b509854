"""Gets to a screen as a clean start would, without making one where nothing calls for it."""

from collections.abc import Sequence
from contextlib import suppress

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.flow import Flow
from qaloop.core.steps import Action, Expectation, Goto, Press, Reload
from qaloop.drivers.protocol import Identity
from qaloop.engine.stage import Stage
from qaloop.screens.view import View, read_view
from qaloop.survey.landmarks import Landmark, landmark_of, leads_to, read_stored

MOST_ESCAPES = 2
"""One for a submenu, and one for its menu."""


class Navigator:
    def __init__(self, stage: Stage) -> None:
        self.route: Flow | None = None
        """Where the app stands, if that is known."""
        self.is_fresh = False
        """Whether `route` is all that has been done since the last clean start."""
        self._stage = stage
        self._is_spoilt = True
        self._was_used = False
        self._stored: str | None = None
        self._signals_read = 0
        self._landmarks: dict[Flow, Landmark] = {}
        """The screens that were passed since the page was last opened."""

    async def go(self, route: Flow) -> None:
        if route == self.route:
            return
        here, self.route = self.route, None
        if not (here and leads_to(here, route)):
            here, self.is_fresh = await self._way_back(route), False
        if not here:
            await self._set_out(route)
        for step in route.steps[len(here.steps) if here else 0 :]:
            if not isinstance(step, Expectation):
                await self._perform(step)
        self.route = route

    async def remember(self, view: View) -> None:
        """That is how it looks where the app stands, in case a later trip begins here."""
        if self.route:
            self._landmarks[self.route] = await landmark_of(self._stage.driver, view)

    async def _way_back(self, route: Flow) -> Flow | None:
        """Closes what is open. Loading a large single-page app again takes a hundred times as long."""
        driver = self._stage.driver
        passed = {mark: way for way, mark in self._landmarks.items() if leads_to(way, route)}
        if not passed or driver.condition != route.condition:
            return None
        if await driver.location() not in {mark.url for mark in passed}:
            return None
        with suppress(ActionError, WriteBlocked):
            for escapes in range(MOST_ESCAPES + 1):
                if escapes:
                    await self._perform(Press(key="Escape"))
                if way := passed.get(await landmark_of(driver, await read_view(driver))):
                    return way
        return None

    async def _set_out(self, route: Flow) -> None:
        self._landmarks.clear()
        self.is_fresh = await self.has_changed_things() or self._stage.driver.condition != route.condition
        if self.is_fresh:
            await self._stage.clean_start(route.condition)
            self._is_spoilt = self._was_used = False
            self._signals_read = 0
        if not (route.steps and isinstance(route.steps[0], Goto)):
            await self._perform(self._stage.home)

    async def step(self, action: Action, pinned: Sequence[Identity] = ()) -> Flow:
        """The route, one step longer. If the step fails, the route is no longer known."""
        route, self.route = self.route, None
        assert route is not None
        await self._perform(action, pinned)
        self.route = route.model_copy(update={"steps": (*route.steps, action)})
        return self.route

    def lose_track(self) -> None:
        """For after a walker has used the page."""
        self.route, self._was_used, self._signals_read = None, True, 0

    def spoil(self) -> None:
        """The next trip begins with a clean start."""
        self.route, self._is_spoilt = None, True
        self._landmarks.clear()

    async def has_changed_things(self) -> bool:
        """Whether anything was done that opening another page would not undo."""
        signals = self._stage.driver.signals[self._signals_read :]
        if self._was_used and not self._is_spoilt:
            has_written = any(signal.kind in ("write", "crash") for signal in signals)
            self._is_spoilt = (
                has_written or self._stored is None or await read_stored(self._stage.driver) != self._stored
            )
        return self._is_spoilt

    async def _perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        driver = self._stage.driver
        if not isinstance(action, Goto):
            self._was_used = True
            await self._stage.perform(action, pinned)
            return
        await self.has_changed_things()
        self._landmarks.clear()
        is_same_page = (
            "#" in action.url and (await driver.location()).split("#")[0] == action.url.split("#")[0]
        )
        await self._stage.perform(action)
        if is_same_page:  # The browser would keep what the page holds in memory.
            await self._stage.perform(Reload())
        # What a page stores and sends as it loads, it does after a clean start too.
        self._stored, self._was_used, self._signals_read = (
            await read_stored(self._stage.driver),
            False,
            len(driver.signals),
        )
