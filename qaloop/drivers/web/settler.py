"""Waiting until the app has finished what an action began."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

from playwright.async_api import CDPSession, Download, Error, Page, Response

from qaloop.drivers.web.frames import in_each_frame, is_departure
from qaloop.drivers.web.listener import Listener
from qaloop.drivers.web.requests import Requests
from qaloop.drivers.web.scripts import call
from qaloop.drivers.web.windows import Windows

LIMIT_SECONDS = 5.0
"""An app that is still busy this long after its last answered request is taken as it is."""
LONGEST = 3
"""Times that limit, however many requests are answered."""
ASK_SECONDS = 1.0
"""While requests are out, the page is asked this often: it may have frozen, or know that one is over."""
ARRIVAL_SECONDS = 2.0
"""How long an announced popup or download may take to begin."""

Arrival = Literal["popup", "download"]


class Settler:
    def __init__(
        self, windows: Windows, listener: Listener, allows: Callable[[str], bool], long_polls: set[str]
    ) -> None:
        self.requests = Requests(long_polls)
        self._windows = windows
        self._listener = listener
        self._allows = allows
        self._owed: Counter[Arrival] = Counter()
        self._arrived = asyncio.Event()
        self._downloads: set[asyncio.Task[None]] = set()
        self.requests.listen(windows.context)
        windows.context.on("page", self._on_page)
        windows.context.on("download", self._on_download)
        windows.context.on("response", self._on_response)
        windows.context.on("framedetached", self.requests.drop)
        windows.on_session.append(self._on_session)

    def begin(self) -> None:
        self.requests.begin_action()
        self._owed.clear()

    async def settle(
        self, bounded: Callable[[Awaitable[bool]], Awaitable[bool]], hurries: bool = False
    ) -> None:
        """Each question to the page goes through `bounded`. `hurries` skips animations to their end."""
        began = time.monotonic()

        def seconds_left() -> float:
            """A page whose files keep arriving is slow rather than endless."""
            last_progress = max(began, self.requests.last_answer)
            since_page = max(began, min(self.requests.last_page, began + LONGEST * LIMIT_SECONDS))
            return min(last_progress + LIMIT_SECONDS, since_page + LONGEST * LIMIT_SECONDS) - time.monotonic()

        while seconds_left() > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds_left(), ASK_SECONDS)):
                    await self.requests.idle.wait()
            if await bounded(self._is_quiet(seconds_left(), hurries)):
                return
        for request in self.requests.give_up()[:3]:
            self._listener.tell(
                "unsettled", f"{request.method} {request.url} has not answered yet", method=request.method
            )

    async def _is_quiet(self, seconds: float, hurries: bool) -> bool:
        begun, was_idle = self.requests.begun, self.requests.idle.is_set()
        try:
            await self._windows.ready()
            page = self._windows.page
            reply = await in_each_frame(page, lambda frame: call(frame, "settle", seconds * 1000, hurries))
        except Error as error:
            if not is_departure(error) or not self._windows.is_connected:
                raise
            return False
        self.requests.excuse({url for each in reply.values() for url in each.get("sharedWorkers", ())})
        self._owed["download"] += any(each.get("isDownloading") for each in reply.values())
        has_waited = await self._await_arrivals()
        is_leaving = any(each.get("isLeaving") for each in reply.values())
        is_same_window = self._windows.context.pages[-1:] == [page]
        return was_idle and begun == self.requests.begun and is_same_window and not (is_leaving or has_waited)

    async def _await_arrivals(self) -> bool:
        has_waited = bool(+self._owed)
        with suppress(TimeoutError):
            async with asyncio.timeout(ARRIVAL_SECONDS):
                while +self._owed:
                    self._arrived.clear()
                    await self._arrived.wait()
        self._owed.clear()
        while self._downloads:
            waited_for, self._downloads = self._downloads, set()
            await asyncio.wait(waited_for, timeout=LIMIT_SECONDS)
        return has_waited

    async def _on_session(self, page: Page, session: CDPSession) -> None:
        def on_window_open(opening: dict[str, Any]) -> None:
            self._owed["popup"] += not opening["url"].startswith("http") or self._allows(opening["url"])

        session.on("Page.windowOpen", on_window_open)
        page.on("close", self.requests.drop)

    def _on_response(self, response: Response) -> None:
        is_attachment = response.headers.get("content-disposition", "").startswith("attachment")
        self._owed["download"] += is_attachment and response.request.is_navigation_request()

    def _on_download(self, download: Download) -> None:
        self._downloads.add(asyncio.create_task(self._listener.keep(download)))
        self._owed["popup"] = 0  # A link that opens in a new window gets none if it leads to a file.
        self._on_arrival("download")

    def _on_page(self, page: Page) -> None:
        if not page.url:  # The headless shell leaves a window that was opened only for a file.
            self._downloads.add(asyncio.create_task(_close(page)))
        self._on_arrival("popup")

    def _on_arrival(self, kind: Arrival) -> None:
        self._owed[kind] -= 1
        self._arrived.set()


async def _close(page: Page) -> None:
    with suppress(Error):
        await page.close()
