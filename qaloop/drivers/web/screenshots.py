"""Screenshots with the culprit outlined, and the frames of Chromium's screencast."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from qaloop.core.nodes import Bounds
from qaloop.core.targets import Target
from qaloop.drivers.outlines import outlined
from qaloop.drivers.web.frames import host_id
from qaloop.drivers.web.locating import find
from qaloop.drivers.web.scripts import call
from qaloop.drivers.web.windows import OUTSIDE


async def screenshot(page: Page, marks: Sequence[Target]) -> bytes:
    is_transparent = False
    if marks and (first := await find(page, marks[0])):
        frame = first[0].frame
        is_transparent = await call(frame, "isTransparent", first[0].element.id)
        await call(frame, "reveal", first[0].element.id)
        while frame.parent_frame:
            await call(frame.parent_frame, "reveal", await host_id(frame))
            frame = frame.parent_frame
    if is_transparent and (boxes := await _boxes(page, marks)):
        return outlined(await _while_hovering(page, boxes[0]), boxes)
    return outlined(await page.screenshot(timeout=0), await _boxes(page, marks))


async def _boxes(page: Page, marks: Sequence[Target]) -> list[Bounds]:
    boxes = [match.element.bounds for target in marks for match in (await find(page, target))[:1]]
    return [box for box in boxes if box and (box.width or box.height)]


async def _while_hovering(page: Page, box: Bounds) -> bytes:
    """Many a row shows its buttons only under the pointer, and an outline would hold empty space."""
    before = await call(page.main_frame, "hoveredPoint")
    await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2)
    try:
        return await page.screenshot(timeout=0, animations="disabled")
    finally:
        await page.mouse.move(*(before or OUTSIDE))


SETTINGS = {"format": "jpeg", "quality": 80, "maxWidth": 1280, "maxHeight": 1280}
FRAME_SECONDS = 0.05
"""Chromium sends a frame only when the last is acknowledged, so this sets the pace."""


class Screencast:
    def __init__(self) -> None:
        self._on_frame: Callable[[bytes], None] | None = None
        self._sessions: dict[Page, CDPSession] = {}

    async def attach(self, page: Page, session: CDPSession) -> None:
        async def on_frame(frame: dict[str, Any]) -> None:
            if self._on_frame and page.context.pages[-1:] == [page] and page.url != "about:blank":
                self._on_frame(base64.b64decode(frame["data"]))
            await asyncio.sleep(FRAME_SECONDS)
            await _send(session, "Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

        self._sessions = {each: kept for each, kept in self._sessions.items() if not each.is_closed()}
        self._sessions[page] = session
        session.on("Page.screencastFrame", on_frame)
        if self._on_frame:
            await _send(session, "Page.startScreencast", SETTINGS)

    async def start(self, on_frame: Callable[[bytes], None]) -> None:
        self._on_frame = on_frame
        for session in list(self._sessions.values()):
            await _send(session, "Page.startScreencast", SETTINGS)

    async def stop(self) -> None:
        self._on_frame = None
        for session in list(self._sessions.values()):
            await _send(session, "Page.stopScreencast", {})


async def _send(session: CDPSession, method: str, settings: dict[str, Any]) -> None:
    with suppress(Error, TimeoutError):  # A window that has closed or frozen has no frames to give.
        await asyncio.wait_for(session.send(method, settings), 2)
