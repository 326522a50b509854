"""The frames that Chromium draws, by its screencast."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page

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
