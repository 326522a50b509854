"""Actions with the mouse, or on a phone with a finger."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Error, Frame, Page

from qaloop.core import steps
from qaloop.drivers.web.frames import is_departure
from qaloop.drivers.web.scripts import call
from qaloop.drivers.web.targeting import Handle, Reply, Targeter

DRAG_MOVES = 6
"""Drag libraries wait for a few moves before they believe it."""
NUDGE = 12
"""Further than a drag library takes for a shaky click."""
HOLD_SECONDS = 0.2
"""A person does not move in the instant of pressing, and some pages time that."""


async def click(targeter: Targeter, action: steps.Pointing) -> None:
    async def attempt(handle: Handle) -> Reply:
        reply = await handle.aim(at=action.at, presses=True, uses=True)
        if "point" not in reply:
            return reply
        page = handle.frame.page
        try:
            if targeter.windows.born_at.device and isinstance(action, steps.Click) and not action.modifiers:
                await page.touchscreen.tap(*reply["point"])
            else:
                async with _holding(page, action.modifiers):
                    await page.mouse.click(
                        *reply["point"],
                        button="right" if isinstance(action, steps.RightClick) else "left",
                        click_count=2 if isinstance(action, steps.DoubleClick) else 1,
                    )
            if await call(handle.frame, "missed"):
                return {"problem": "it keeps moving from under the pointer"}
        except Error as error:
            if not is_departure(error):  # Leaving the page, or closing it, is what the click did.
                raise
        return reply

    await targeter.use(action.target, attempt)


async def hover(targeter: Targeter, action: steps.Hover) -> None:
    point = await targeter.point_on(action.target, at=action.at)
    async with _holding(targeter.page, action.modifiers):
        await targeter.page.mouse.move(*point)


async def drag(targeter: Targeter, action: steps.Drag) -> None:
    mouse = targeter.page.mouse
    if action.to:
        await targeter.use(action.to, _exists)  # Before the button is down. A drop zone may show only then.
    start = await targeter.use(action.target, _grip)
    x, y = start["point"]
    await mouse.move(x, y)
    try:
        await _lift(start["frame"], x, y, _first_move(action))
        if action.to:
            x, y = await targeter.point_on(action.to, ignoresCover=True)
        await mouse.move(x + action.dx, y + action.dy, steps=DRAG_MOVES)
        await mouse.move(x + action.dx, y + action.dy)  # A drop is allowed by the `dragover` before it.
        await call(targeter.page.main_frame, "nextFrame")
    finally:
        await mouse.up()


async def scroll(targeter: Targeter, action: steps.Scroll) -> None:
    if not (action.dx or action.dy):
        if action.target:
            await targeter.point_on(action.target, ignoresCover=True)
    elif action.target:
        await targeter.page.mouse.move(*await targeter.point_on(action.target, ignoresCover=True))
        await targeter.page.mouse.wheel(action.dx, action.dy)
    elif not await call(targeter.page.main_frame, "scrollPage", action.dx, action.dy):
        # The app scrolls a pane of its own, or listens to the wheel.
        size = targeter.page.viewport_size or {"width": 0, "height": 0}
        await targeter.page.mouse.move(size["width"] / 2, size["height"] / 2)
        await targeter.page.mouse.wheel(action.dx, action.dy)
    for _ in range(2):  # The wheel's effect reaches the page a frame later.
        await call(targeter.page.main_frame, "nextFrame")


async def _grip(handle: Handle) -> Reply:
    return {**await handle.aim(uses=True), "frame": handle.frame}


def _first_move(action: steps.Drag) -> tuple[float, float]:
    """Along the way where that is known, so that a drawn line stays straight."""
    if action.to:
        return NUDGE, NUDGE
    share = min(1, NUDGE / (math.hypot(action.dx, action.dy) or 1))
    return action.dx * share, action.dy * share


async def _lift(frame: Frame, x: float, y: float, by: tuple[float, float]) -> None:
    """Presses and begins to move. If the page was waiting for a longer hold, it presses again and holds."""
    mouse = frame.page.mouse
    await call(frame, "beginDrag")
    await mouse.down()
    await asyncio.gather(call(frame, "holdBriefly"), asyncio.sleep(HOLD_SECONDS))
    await mouse.move(x + by[0], y + by[1], steps=3)
    if await call(frame, "needsLongHold"):
        await mouse.move(x, y)
        await mouse.up()
        await call(frame, "beginDrag")
        await mouse.down()
        await call(frame, "holdLong")
        await mouse.move(x + by[0], y + by[1], steps=3)
    await call(frame, "endDrag")


async def _exists(handle: Handle) -> Reply:
    return {}


@asynccontextmanager
async def _holding(page: Page, keys: Sequence[str]) -> AsyncIterator[None]:
    for key in keys:
        await page.keyboard.down(key)
    try:
        yield
    finally:
        for key in keys:
            with suppress(Error):
                await page.keyboard.up(key)
