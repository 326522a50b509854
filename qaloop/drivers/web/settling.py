"""Waiting until the app has finished what an action began."""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request

from qaloop.drivers.web.scripts import source

LIMIT_SECONDS = 5.0
"""An app that is still busy by then is taken as it is."""
NEVER_ENDING = ("eventsource", "websocket", "media")


class Settler:
    def __init__(self, context: BrowserContext) -> None:
        self._in_flight: set[Request] = set()
        self._idle = asyncio.Event()
        self._began = 0
        context.on("request", self._on_request)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)

    def begin(self) -> None:
        """Requests from before an action are polls or hang; the action does not wait for them."""
        self._in_flight.clear()
        self._idle.set()

    async def settle(self, page: Page) -> None:
        end = time.monotonic() + LIMIT_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(LIMIT_SECONDS + 1):
                while (left := end - time.monotonic()) > 0 and not page.is_closed():
                    await self._idle.wait()
                    began = self._began
                    try:
                        await page.evaluate(source("await_settled.js"), left * 1000)
                    except Error:
                        await asyncio.sleep(0.01)  # The document was replaced meanwhile; ask the new one.
                        continue
                    if self._began == began:
                        return

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in NEVER_ENDING:
            self._began += 1
            self._in_flight.add(request)
            self._idle.clear()

    def _on_end(self, request: Request) -> None:
        self._in_flight.discard(request)
        if not self._in_flight:
            self._idle.set()
