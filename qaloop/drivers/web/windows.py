"""The browser's windows. The newest is current, and one that crashes or freezes is brought back."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from playwright.async_api import BrowserContext, CDPSession, Error, Page, Request

from qaloop.core.conditions import Condition
from qaloop.core.errors import BrowserError
from qaloop.core.urls import origin_of
from qaloop.drivers.web.http_cache import HttpCache

PROBE_SECONDS = 3.0
REOPEN_MS = 10_000
BLANK_SECONDS = 2.0
"""A window that takes longer to empty may be frozen, and is replaced."""
MOST_LEFT_BYTES = 20 * 2**20
"""So is one with more garbage than this, which would count against the next page's memory budget."""
MOST_LEFT_BYTES_IF_WARM = 400 * 2**20
"""A window that is kept has a large app's scripts compiled already, which nearly halves the time to load."""
MOST_REQUESTS = 2000
"""Playwright holds on to each request of a context, at about 14 KB, so one that has made more is replaced."""
OUTSIDE = (-1, -1)


class Windows:
    def __init__(self, context: BrowserContext, condition: Condition) -> None:
        self.context = context
        self.born_at = condition
        """What each new window of this context starts with."""
        self.cache = HttpCache()
        self.crashed: set[Page] = set()
        self.on_session: list[Callable[[Page, CDPSession], Awaitable[None]]] = []
        self._condition = condition
        self._sessions: dict[Page, asyncio.Task[CDPSession]] = {}
        self._origins: set[str] = set()
        self._own: Page | None = None
        """The window that qaloop opened. One that the app opened behaves differently: it can close itself."""
        self._requests = 0
        context.on("page", self._adopt)
        context.on("request", self._count_request)
        context.on("response", self.cache.on_response)
        for page in context.pages:
            self._adopt(page)
        context.on("framenavigated", lambda frame: self._origins.add(origin_of(frame.url)))

    @property
    def page(self) -> Page:
        if not self.context.pages:
            raise BrowserError("The browser has no open window.")
        return self.context.pages[-1]

    @property
    def is_connected(self) -> bool:
        return bool(self.context.browser and self.context.browser.is_connected())

    @property
    def is_worn(self) -> bool:
        return self._requests > MOST_REQUESTS

    @property
    def has_one_origin(self) -> bool:
        """Whether there is only qaloop's own window, and it has shown no origin but the present one."""
        origins = [origin for origin in self._origins if origin.startswith("http")]
        return self.context.pages == [self._own] and origins == [origin_of(self.page.url)]

    def note_origins(self, origins: Iterable[str]) -> None:
        """Those whose storage was filled without a visit, so that `wipe` clears it."""
        self._origins.update(origins)

    async def session(self, page: Page | None = None) -> CDPSession:
        """Returns once the window is fit for use."""
        return await asyncio.shield(self._sessions[page or self.page])

    async def ready(self) -> None:
        if not self.context.pages:  # The app closed its last window.
            self._own = await self.context.new_page()
        await self.session()

    async def wipe(self, keeps_caches: bool = False) -> None:
        """As good as a new context, at a quarter of the cost."""
        if not await self._blank_the_window(MOST_LEFT_BYTES_IF_WARM if keeps_caches else MOST_LEFT_BYTES):
            await self._renew_the_window()
        session = await self.session()
        origins, self._origins = [origin for origin in self._origins if origin.startswith("http")], set()
        keeps_files = keeps_caches and self.cache.may_stay(bool(await self.context.cookies()))
        self.cache.has_written = False
        await asyncio.gather(
            self.context.clear_cookies(),
            *([] if keeps_files else [self._forget_files(session)]),
            *(
                session.send("Storage.clearDataForOrigin", {"origin": o, "storageTypes": "all"})
                for o in origins
            ),
        )

    async def apply(self, condition: Condition) -> None:
        earlier, self._condition = self._condition, condition
        await asyncio.gather(*(_change(page, earlier, condition) for page in self.context.pages))

    async def unfreeze(self) -> bool:
        """Stops the script that runs. True if the page answers again, with its state intact."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(PROBE_SECONDS):
                session = await self.session()
                await session.send("Runtime.terminateExecution")
                await self._probe(self.page)
                return True
        return False

    async def replace(self) -> None:
        """Opens the same address in a new window, or a blank one if that address is what breaks it."""
        for address in (self.page.url, "about:blank"):
            broken = self.page
            fresh = await self.context.new_page()
            await broken.close()
            with suppress(Error, TimeoutError):
                await self.session(fresh)
                await fresh.goto(address, wait_until="commit", timeout=REOPEN_MS)
                async with asyncio.timeout(PROBE_SECONDS):
                    await self._probe(fresh)
                return

    async def _blank_the_window(self, most_left_bytes: int) -> bool:
        """Empties the one window, which saves starting a process. False if that may leave something."""
        if self.crashed or not self.has_one_origin:
            return False  # Session storage can only be cleared for the origin that is shown.
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(BLANK_SECONDS):
                page, session = self.page, await self.session()
                # With scripts off, the page can neither ask to stay nor store something as it leaves.
                await session.send("Emulation.setScriptExecutionDisabled", {"value": True})
                store = {"securityOrigin": origin_of(page.url), "isLocalStorage": False}
                await session.send("DOMStorage.clear", {"storageId": store})
                await page.goto("about:blank")
                await session.send("Emulation.setScriptExecutionDisabled", {"value": False})
                await self.apply(self.born_at)
                heap, *_ = await asyncio.gather(
                    session.send("Runtime.getHeapUsage"),
                    session.send("Runtime.evaluate", {"expression": "window.name = ''"}),
                    session.send("Page.resetNavigationHistory"),
                    page.mouse.move(*OUTSIDE),
                )
                buffers = heap.get("backingStorageSize", most_left_bytes)  # An older Chromium does not say.
                return heap["usedSize"] + buffers < most_left_bytes and self.context.pages == [page]
        return False

    async def _forget_files(self, session: CDPSession) -> None:
        await session.send("Network.clearBrowserCache")
        for is_disabled in (
            True,
            False,
        ):  # The window's process keeps scripts and pictures beside that cache.
            await session.send("Network.setCacheDisabled", {"cacheDisabled": is_disabled})
        self.cache.note_cleared()

    async def _renew_the_window(self) -> None:
        earlier = list(self.context.pages)
        self._condition = self.born_at
        self._own = fresh = await self.context.new_page()
        await self.session(fresh)
        while earlier:
            await asyncio.gather(*(page.close() for page in earlier))
            earlier = [page for page in self.context.pages if page is not fresh]

    async def _probe(self, page: Page) -> None:
        for frame in page.frames:
            for _ in range(2):  # A script that starts spinning again does so in between.
                await asyncio.sleep(0.1)
                if frame.url:
                    await frame.title()

    def _count_request(self, _: Request) -> None:
        self._requests += 1

    def _adopt(self, page: Page) -> None:
        self._sessions[page] = task = asyncio.create_task(self._prepare(page))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # It may close at once.
        page.on("crash", self.crashed.add)
        page.on("close", self._forget)

    def _forget(self, page: Page) -> None:
        self._sessions.pop(page, None)
        self.crashed.discard(page)

    async def _prepare(self, page: Page) -> CDPSession:
        session = await self.context.new_cdp_session(page)
        for callback in self.on_session:
            await callback(page, session)
        await asyncio.gather(session.send("Page.enable"), _change(page, self.born_at, self._condition))
        return session


async def _change(page: Page, earlier: Condition, wanted: Condition) -> None:
    size = {"width": wanted.width, "height": wanted.height}
    if page.viewport_size != size:
        await page.set_viewport_size({"width": wanted.width, "height": wanted.height})
    if earlier.theme != wanted.theme:
        await page.emulate_media(color_scheme=wanted.theme)
