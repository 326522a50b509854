"""A real Chromium, through Playwright."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import Browser, BrowserContext, Error, Locator, Page, Playwright, async_playwright

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, AppError, BrowserError, WriteBlocked
from qaloop.core.nodes import Element, Node
from qaloop.core.signals import Signal
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.urls import relative_to
from qaloop.drivers.protocol import PATIENCE_SECONDS, DriverSettings, Identity
from qaloop.drivers.web import acting, identifying, locating, pictures
from qaloop.drivers.web.browser import launch
from qaloop.drivers.web.listening import listen
from qaloop.drivers.web.scripts import ON_EVERY_DOCUMENT, evaluate_in, source
from qaloop.drivers.web.settling import Settler
from qaloop.drivers.web.traffic import Traffic
from qaloop.drivers.web.tree import read_tree

ANSWER_SECONDS = 60
"""A page that takes longer over one request of ours is frozen."""
LOAD_MS = 30_000


class WebDriver:
    def __init__(self, settings: DriverSettings) -> None:
        self.condition = DESKTOP
        self.signals: list[Signal] = []
        self.writes_allowed = True
        self._settings = settings
        self._traffic = Traffic(settings, lambda: self.writes_allowed, self.signals.append)
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._context: BrowserContext | None = None

    async def open(self, condition: Condition) -> None:
        browser = await self._running_browser()
        if self._context:
            with suppress(Error):
                await self._context.close()
        self.condition = condition
        self.signals.clear()
        self._context = context = await browser.new_context(
            viewport={"width": condition.width, "height": condition.height},
            color_scheme=condition.theme,
            locale=condition.locale,
            service_workers="block",  # Their requests would pass by the traffic rules.
        )
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        await context.add_init_script("\n".join(source(name) for name in ON_EVERY_DOCUMENT))
        await context.route("**/*", self._traffic.route)
        listen(context, self._settings.url, self.signals.append)
        self._settler = Settler(context)
        await context.new_page()

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()
        if self._playwright:
            await self._playwright.stop()
        self._playwright = self._browser = self._context = None

    async def set_condition(self, condition: Condition) -> None:
        async with self._window() as page:
            self._settler.begin()
            await page.set_viewport_size({"width": condition.width, "height": condition.height})
            await page.emulate_media(color_scheme=condition.theme)
            self.condition = condition
            await self._settler.settle(page)

    async def location(self) -> str:
        async with self._window() as page:
            return relative_to(self._settings.url, page.url)

    async def tree(self) -> Node:
        async with self._window() as page:
            return await read_tree(page)

    async def find(self, target: Target) -> list[Element]:
        async with self._window() as page:
            return [match.element for match in await locating.find(page, target)]

    async def identify(self, handle: str) -> Identity:
        async with self._window() as page:
            return await identifying.identify(page, await self._locator_of(page, handle))

    async def perform(self, action: steps.Action) -> None:
        if isinstance(action, steps.ChangeCondition):
            width, height = action.viewport or (self.condition.width, self.condition.height)
            change = {"width": width, "height": height, "theme": action.theme or self.condition.theme}
            await self.set_condition(self.condition.model_copy(update=change))
            return
        earlier = len(self.signals)
        self._settler.begin()
        async with self._window() as page:
            await (
                self._goto(page, action.url) if isinstance(action, steps.Goto) else acting.act(page, action)
            )
        async with self._window() as page:
            await self._settler.settle(page)
        blocked = [signal.text for signal in self.signals[earlier:] if signal.kind == "blocked-write"]
        if blocked and not isinstance(action, steps.Goto):
            raise WriteBlocked(
                f"{action}: {blocked[0]} was blocked, because qaloop does not own this app's data. "
                "Pass --allow-writes if that data is disposable."
            )

    async def screenshot(self, marks: Sequence[Target] = ()) -> bytes:
        async with self._window() as page:
            return await pictures.screenshot(page, marks)

    async def evaluate(self, script: Path, argument: Any = None, needs: Sequence[Path] = ()) -> list[Any]:
        async with self._window() as page:
            results = [await evaluate_in(page.main_frame, script, argument, needs)]
            for frame in page.frames[1:]:
                if self._traffic.allows(frame.url) or frame.url == "about:srcdoc":
                    results.append(await evaluate_in(frame, script, argument, needs))
            return results

    async def _running_browser(self) -> Browser:
        if not self._playwright:
            self._playwright = await async_playwright().start()
            await self._playwright.selectors.register("qaloop", source("by_id.js"))
        if not (self._browser and self._browser.is_connected()):
            self._browser = await launch(self._playwright)
        return self._browser

    @asynccontextmanager
    async def _window(self) -> AsyncIterator[Page]:
        """The newest window. Whatever goes wrong in it comes out as one of qaloop's own errors."""
        if not (self._context and self._context.pages):
            raise BrowserError("The browser has no open window.")
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                yield self._context.pages[-1]
        except TimeoutError as error:
            raise ActionError(f"The page did not answer for {ANSWER_SECONDS} s.") from error
        except Error as error:
            if not (self._browser and self._browser.is_connected()):
                raise BrowserError("The browser went away.") from error
            raise ActionError(one_line(error.message)) from error

    async def _goto(self, page: Page, address: str) -> None:
        url = urljoin(self._settings.url, address)
        if not self._traffic.allows(url):
            raise ActionError(f"{url} is outside the app. To allow it, add its origin to app.origins.")
        try:
            await page.goto(url, wait_until="domcontentloaded", timeout=LOAD_MS)
        except Error as error:
            if "ERR_CONNECTION_REFUSED" in error.message:
                raise AppError(f"Nothing answers at {url}. Is the app running?") from error
            # An error status with an empty body is signalled, and a download leaves the page as it is.
            if not any(sign in error.message for sign in ("ERR_HTTP_RESPONSE_CODE", "Download is starting")):
                raise

    async def _locator_of(self, page: Page, handle: str) -> Locator:
        if ":" in handle:
            candidates = [locating.by_id(frame, handle) for frame in page.frames]
        else:
            await read_tree(page)  # Refs resolve only against the latest snapshot, and keep their elements.
            candidates = [page.get_by_ref(handle)]
        for locator in candidates:
            with suppress(Error):  # The ref's frame is gone.
                if await locator.count():
                    return locator
        raise ActionError(f"The element {handle} is no longer on the page. Take a new snapshot.")
