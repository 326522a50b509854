"""The `cdp` driver: the web driver, attached to the app's own Chromium."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urldefrag, urljoin

from playwright.async_api import Browser, Error, Page

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, AppError, BrowserError
from qaloop.core.text import one_line, printable
from qaloop.core.urls import relative_to
from qaloop.drivers.capabilities import OF_A_BROWSER, Capability
from qaloop.drivers.protocol import DriverSettings, Identity
from qaloop.drivers.virtual_desktop.desktop import VirtualDesktop
from qaloop.drivers.web.driver import WebDriver
from qaloop.drivers.web.listener import Listener
from qaloop.drivers.web.scripts import on_every_document
from qaloop.drivers.web.traffic import Traffic
from qaloop.drivers.writes import refuse_if_it_may_write
from qaloop.sandbox.app_control import AppControl

ANNOUNCEMENT = re.compile(r"DevTools listening on ws://[^/\s]+:(\d+)/")
CONNECT_MS = 10_000
NOT_THE_APP = ("about:", "devtools:", "chrome:", "chrome-extension:", "chrome-error:")


class CdpDriver(WebDriver):
    def __init__(self, settings: DriverSettings) -> None:
        super().__init__(settings)
        self._given = settings
        self._desktop = VirtualDesktop(settings.display, is_optional=True)
        self._app_control: AppControl | None = None
        self._port = 0

    @property
    def capabilities(self) -> frozenset[Capability]:
        return OF_A_BROWSER | ({"process"} if self._app_control else frozenset())

    def check_system(self) -> str:
        return self._desktop.check()

    async def before_launch(self, app_control: AppControl) -> Mapping[str, str]:
        await self._disconnect()
        self._app_control, self._port = app_control, 0
        # Chromium's own sandbox cannot be set up inside qaloop's.
        return await self._desktop.prepare(app_control, self.condition) | {"ELECTRON_DISABLE_SANDBOX": "1"}

    async def is_app_ready(self) -> bool:
        try:
            return bool(_first_window(await self._connected()))
        except AppError:
            return False

    async def open(self, condition: Condition) -> None:
        browser = await self._connected()
        if not (page := _first_window(browser)):
            raise AppError("The app has no window.")
        try:
            if not self._opened:
                await self._attach(browser, page)
            await self.set_condition(condition)
        except Error as error:
            raise AppError(f"The app's window does not answer: {one_line(error.message)}") from error

    async def close(self) -> None:
        await self._disconnect()
        await super().close()
        self._desktop.end()

    async def location(self) -> str:
        await super().location()
        return printable(short_address(self._page.url, self._settings.url))

    async def perform(self, action: steps.Action, pinned: Sequence[Identity] = ()) -> None:
        """The app's main process writes unseen, so no step is safe on data that qaloop does not own."""
        is_guarded = self.guard and not (self.guard.admits or self.guard.is_over)
        if isinstance(action, steps.Gesture) and (is_guarded or not self.writes_allowed):
            refuse_if_it_may_write(action)
        if isinstance(action, steps.Goto):
            if not self._app_control and action.url == await self.location():
                return  # Loading it again would lose what its user has open.
            action = action.model_copy(update={"url": full_url(action.url, self._settings.url)})
        try:
            await super().perform(action, pinned)
        except (BrowserError, ActionError) as error:
            if isinstance(error, ActionError) and self._browser and _first_window(self._browser):
                raise
            raise AppError("The app's window went away.") from error

    async def _attach(self, browser: Browser, page: Page) -> None:
        """The first page has loaded before this, and is not loaded again: an app may set it up only once."""
        self._settings = replace(self._given, url=page.url)
        self._traffic = Traffic(self._settings, self._may_write, self._report)
        self._listener = Listener(page.url, self._traffic.allows, self._report, self._may_confirm)
        self.signals.clear()
        await self._traffic.police(browser, self._trouble)
        await page.wait_for_load_state()
        for frame in page.frames:
            await frame.evaluate(on_every_document())
        await self._take_over(page.context, DESKTOP)
        self._on_page(page)
        for error in await page.page_errors():
            self._listener.tell_error(error)

    async def _connected(self) -> Browser:
        if self._browser and self._browser.is_connected():
            return self._browser
        self._opened, endpoint = None, self._endpoint()
        try:
            chromium = (await self._running_playwright()).chromium
            self._browser = await chromium.connect_over_cdp(endpoint, timeout=CONNECT_MS)
        except Error as error:
            raise AppError(f"No DevTools port answers at {endpoint}.") from error
        return self._browser

    def _endpoint(self) -> str:
        if not (app_control := self._app_control):
            return self._given.url
        if reply := ANNOUNCEMENT.search(app_control.output()):
            self._port = int(reply[1])
        app_control.expose(port := self._port or app_control.port)
        return f"http://127.0.0.1:{port}"

    async def _disconnect(self) -> None:
        """Leaves the app running."""
        browser, self._browser, self._opened = self._browser, None, None
        if browser:
            with suppress(Error):
                await browser.close()


def _first_window(browser: Browser) -> Page | None:
    pages = (page for context in browser.contexts for page in context.pages if browser.is_connected())
    return next((page for page in pages if page.url and not page.url.startswith(NOT_THE_APP)), None)


def short_address(url: str, first: str) -> str:
    """An address that is the same in every sandbox, even for pages that are files. `/` is the first page."""
    (page, fragment), start = urldefrag(url), urldefrag(first).url
    if page == start:
        return f"/#{fragment}" if fragment else "/"
    folder = start.rpartition("/")[0]
    return (
        url.removeprefix(folder)
        if url.startswith(f"{folder}/") and _is_a_file(first)
        else relative_to(first, url)
    )


def full_url(address: str, first: str) -> str:
    if address == "/" or address.startswith("/#"):
        return urldefrag(first).url + address[1:]
    return urljoin(first, address.lstrip("/") if _is_a_file(first) else address)


def _is_a_file(url: str) -> bool:
    return url.startswith("file:")
