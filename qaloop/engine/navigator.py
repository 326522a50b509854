"""Gets to a screen as a clean start would, without making one where nothing calls for it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.flow import Flow
from qaloop.core.steps import Action, As, Goto, OpenMail, Press
from qaloop.drivers.protocol import Driver, Identity, Scriptable
from qaloop.engine.server_trouble import TROUBLES
from qaloop.engine.stage import Stage
from qaloop.screens.view import View, digest, read_view

STORED = Path(__file__).with_name("stored.js")
_TIMES = re.compile(r"\d+ ?\w* ago|\d+:\d\d(:\d\d)?")


@dataclass(frozen=True)
class Landmark:
    """All that can be seen of the state in which the app stands."""

    url: str
    parts: str
    stored: str | None
    signals: tuple[str, ...]


async def landmark_of(driver: Driver, view: View) -> Landmark:
    parts = digest(
        _TIMES.sub("", f"{spot.node.role}|{spot.node.name}|{spot.node.value}|{spot.is_veiled}")
        + f"|{sorted(set(spot.node.states) - {'focused'})}"
        for spot in view.spots
    )
    signals = tuple(each.text for each in driver.signals if each.kind not in ("blocked-origin", "unsettled"))
    return Landmark(view.url, parts, await read_stored(driver), signals)


async def read_stored(driver: Driver) -> str | None:
    """None where that cannot be told."""
    with suppress(ActionError):
        if isinstance(driver, Scriptable):
            stored: str | None = (await driver.evaluate(STORED))[0]
            return stored
    return None


def leads_to(start: Flow, route: Flow) -> bool:
    return start.condition == route.condition and start.steps == route.steps[: len(start.steps)]


MOST_ESCAPES = 2
"""One for a submenu, and one for its menu."""


class Navigator:
    def __init__(self, stage: Stage) -> None:
        self.route: Flow | None = None
        """Where the app stands, if that is known."""
        self.attempted: Flow | None = None
        """The route up to the last action that was tried, whether or not that went through."""
        self.is_fresh = False
        """Whether `route` is all that has been done since the last clean start."""
        self._stage = stage
        self._needs_clean_start = True
        self._was_used = False
        self._stored: str | None = None
        self._signals_read = 0
        self._landmarks: dict[Flow, Landmark] = {}
        """The screens that were passed since the page was last opened."""

    async def go(self, route: Flow) -> None:
        if route == self.route:
            return
        here, self.route, self.attempted = self.route, None, None
        if not (here and leads_to(here, route)):
            here, self.is_fresh = await self._way_back(route), False
        if not here:
            await self._start_route(route)
        for place in range(len(here.steps) if here else 0, len(route.steps)):
            if isinstance(step := route.steps[place], Action):
                self.attempted = route.model_copy(update={"steps": route.steps[: place + 1]})
                await self._perform(step)
        self.route = route

    async def remember(self, view: View) -> None:
        """Notes how the present screen looks, so that a later `go` can come back to it by Escape."""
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

    async def _start_route(self, route: Flow) -> None:
        self._landmarks.clear()
        self.is_fresh = await self.has_changed_things() or self._stage.driver.condition != route.condition
        if self.is_fresh:
            await self._stage.clean_start(route.condition)
            self._needs_clean_start = self._was_used = False
            self._signals_read = 0
        users, start = self._stage.users, route.steps[0] if route.steps else None
        if isinstance(start, As) and not start.same_page:
            return
        if users.current != users.first:
            await self._perform(As(user=users.first))
        if not isinstance(start, Goto):
            await self._perform(self._stage.home)

    async def step(self, action: Action, pinned: Sequence[Identity] = ()) -> Flow:
        """The route, one step longer. If the step fails, the route is no longer known."""
        route, self.route = self.route, None
        assert route is not None
        self.attempted = route.model_copy(update={"steps": (*route.steps, action)})
        await self._perform(action, pinned)
        self.route = self.attempted
        return self.route

    async def act(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        """As `step`, for an action that the route can do without if it fails."""
        route = self.route
        try:
            await self.step(action, pinned)
        except ActionError:
            self.route = route
            raise

    async def look(self) -> View:
        return await read_view(self._stage.driver)

    def lose_track(self) -> None:
        """For after a walker has used the page."""
        self.route, self._was_used, self._signals_read = None, True, 0

    async def leave(self) -> None:
        """Call it before other code opens a page only to read it."""
        await self.has_changed_things()
        self.route, self.is_fresh, self._was_used = None, False, False
        self._landmarks.clear()

    def start_afresh(self) -> None:
        """The next `go` begins with a clean start."""
        self.route, self._needs_clean_start = None, True
        self._landmarks.clear()

    @property
    def has_written(self) -> bool:
        """Since the page was opened. What it sent as it loaded does not count."""
        return any(each.kind == "write" for each in self._stage.driver.signals[self._signals_read :])

    async def has_changed_things(self) -> bool:
        """Whether anything was done that opening another page would not undo."""
        signals = self._stage.driver.signals[self._signals_read :]
        if self._was_used and not self._needs_clean_start:
            has_written = any(signal.kind in ("write", "crash", *TROUBLES) for signal in signals)
            self._needs_clean_start = (
                has_written or self._stored is None or await read_stored(self._stage.driver) != self._stored
            )
        return self._needs_clean_start

    async def _perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        driver = self._stage.driver
        if isinstance(action, OpenMail):
            self._needs_clean_start = True  # A link in it may change things without a write.
        if not isinstance(action, Goto | As):
            self._was_used = True
            await self._stage.perform(action, pinned)
            return
        await self.has_changed_things()
        self._landmarks.clear()
        await (self._stage.open_page(action) if isinstance(action, Goto) else self._stage.perform(action))
        # What a page stores and sends as it loads, it does after a clean start too.
        self._stored, self._was_used, self._signals_read = (
            await read_stored(self._stage.driver),
            False,
            len(driver.signals),
        )
