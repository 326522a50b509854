"""Gets to a screen as a clean start would, without making one where nothing calls for it."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.steps import Action, Expectation, Goto, Reload
from qaloop.drivers.protocol import Identity, Scriptable
from qaloop.stage.stage import Stage

STORED = Path(__file__).with_name("stored.js")


class Traveller:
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

    async def go(self, route: Flow) -> None:
        if route == self.route:
            return
        self.route = None
        self.is_fresh = await self.has_changed_things() or self._stage.driver.condition != route.condition
        if self.is_fresh:
            await self._stage.clean_start(route.condition)
            self._is_spoilt = self._was_used = False
            self._signals_read = 0
        if not (route.steps and isinstance(route.steps[0], Goto)):
            await self._perform(self._stage.home)
        for step in route.steps:
            if not isinstance(step, Expectation):
                await self._perform(step)
        self.route = route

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

    async def has_changed_things(self) -> bool:
        """Whether anything was done that opening another page would not undo."""
        signals = self._stage.driver.signals[self._signals_read :]
        if self._was_used and not self._is_spoilt:
            has_written = any(signal.kind in ("write", "crash") for signal in signals)
            self._is_spoilt = has_written or self._stored is None or await self._read_stored() != self._stored
        return self._is_spoilt

    async def _perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        driver = self._stage.driver
        if not isinstance(action, Goto):
            self._was_used = True
            await self._stage.perform(action, pinned)
            return
        await self.has_changed_things()
        is_same_page = (
            "#" in action.url and (await driver.location()).split("#")[0] == action.url.split("#")[0]
        )
        await self._stage.perform(action)
        if is_same_page:  # The browser would keep what the page holds in memory.
            await self._stage.perform(Reload())
        # What a page stores and sends as it loads, it does after a clean start too.
        self._stored, self._was_used, self._signals_read = (
            await self._read_stored(),
            False,
            len(driver.signals),
        )

    async def _read_stored(self) -> str | None:
        driver = self._stage.driver
        try:
            return (await driver.evaluate(STORED))[0] if isinstance(driver, Scriptable) else None
        except ActionError:
            return None
