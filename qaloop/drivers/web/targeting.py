"""Finds an action's target, and waits until it is there, unique and usable."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error, Frame, Page

from qaloop.core.errors import ActionError, Covered, NotActionable
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers import protocol
from qaloop.drivers.protocol import Identity
from qaloop.drivers.web.frames import frames_of, in_each_frame, is_departure, to_window
from qaloop.drivers.web.locating import Match, find, for_page
from qaloop.drivers.web.scripts import call
from qaloop.drivers.web.windows import Windows

POLL_SECONDS = 0.03
MAX_MATCHES_LISTED = 5
LEAST_TRIES = 3
"""On a starved machine, one try may outlast all patience."""

Reply = dict[str, Any]
"""A page's answer. It has a `problem` if the element cannot be used yet."""


@dataclass(frozen=True)
class Handle:
    frame: Frame
    id: str
    again: dict[str, Any] | None
    """The target, where the page may look it up anew if the element is redrawn."""

    async def ask(self, function: str, **options: Any) -> Reply:
        reply: Reply = await call(self.frame, function, self.id, {"again": self.again, **options})
        return reply

    async def aim(self, **options: Any) -> Reply:
        """Gives the `point` in the window at which the pointer reaches the element."""
        for centres in (False, True):  # A frame may need scrolling to where its own content does not.
            reply = await self.ask("aim", centres=centres, **options)
            if "point" not in reply or "point" in (
                reply := await to_window(self.frame, reply["point"], True)
            ):
                break
        return reply


@dataclass(frozen=True)
class Targeter:
    windows: Windows
    pinned: Sequence[Identity] = ()

    @property
    def page(self) -> Page:
        return self.windows.page

    async def use(self, target: Target, attempt: Callable[[Handle], Awaitable[Reply]]) -> Reply:
        """Tries until `attempt` has no problem. It must change nothing when it has one."""
        end, tries = time.monotonic() + protocol.patience(), 0
        while True:
            reply: Reply = {"problem": None}
            try:
                if handle := await self._find(target, is_first_try=not tries):
                    reply = await attempt(handle)
            except Error as error:
                if not (is_departure(error) and self.windows.is_connected):
                    raise
            if reply.get("isDormant"):  # The page bounds this wait itself.
                end = time.monotonic() + protocol.patience()
            elif "problem" not in reply:
                return reply
            elif (tries := tries + 1) >= LEAST_TRIES and time.monotonic() > end:
                if reply["problem"]:
                    kind = Covered if reply.get("isCovered") else NotActionable
                    raise kind(f"{one_line(reply['problem'], 300)}.")
                raise ActionError(f"There is no {target} on the page.")
            await asyncio.sleep(POLL_SECONDS)

    async def point_on(self, target: Target, **options: Any) -> tuple[float, float]:
        x, y = (await self.use(target, lambda handle: handle.aim(**options)))["point"]
        return x, y

    async def _find(self, target: Target, is_first_try: bool) -> Handle | None:
        page = self.page
        if pin := next((each for each in self.pinned if each.target == target), None):
            if is_first_try and len(frames_of(page)) == 1:  # Saves a call on nearly every action of a model.
                return Handle(page.main_frame, pin.id, None)
            owners = await in_each_frame(page, lambda frame: call(frame, "has", pin.id))
            if not any(owners.values()):
                raise ActionError(f"{pin.label} is no longer on the page.")
            return Handle(max(owners, key=owners.__getitem__), pin.id, None)
        matches = await find(page, target)
        if len(matches) > 1:
            raise ActionError(await _ambiguity(target, matches))
        is_alone = target.nth is None or len(frames_of(page)) == 1
        return next(
            (Handle(m.frame, m.element.id, for_page(target) if is_alone else None) for m in matches), None
        )


async def _ambiguity(target: Target, matches: list[Match]) -> str:
    listed = [await call(each.frame, "told", each.element.id) for each in matches[:MAX_MATCHES_LISTED]]
    more = ", …" if len(matches) > len(listed) else ""
    names = ", ".join(one_line(each, 100) for each in listed)
    return f"{target} matches {len(matches)} elements: {names}{more}. Add within or nth."
