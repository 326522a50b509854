"""A real Chromium, through Playwright."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, Error, Page, Playwright, async_playwright

from qaloop.core import steps
from qaloop.core.browser_state import BrowserState
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, BrowserError, NotActionable
from qaloop.core.nodes import Element, Node
from qaloop.core.script_runs import ScriptRun
from qaloop.core.signals import Request, Signal
from qaloop.core.targets import Target
from qaloop.core.text import one_line, printable
from qaloop.core.urls import relative_to
from qaloop.drivers.capabilities import OF_A_BROWSER, Capability
from qaloop.drivers.menus import follow_menu
from qaloop.drivers.protocol import Chance, Deed, DriverSettings, Identity
from qaloop.drivers.web import actions, fields, identifying, locating, saved_state, screenshots
from qaloop.drivers.web.browser import launch
from qaloop.drivers.web.frames import in_each_frame
from qaloop.drivers.web.listener import Listener
from qaloop.drivers.web.profiles import Profiles, new_context
from qaloop.drivers.web.recorder import Recorder
from qaloop.drivers.web.request_log import RequestLog
from qaloop.drivers.web.screenshots import Screencast
from qaloop.drivers.web.script_coverage import NO_CODE_CACHE, ScriptCoverage
from qaloop.drivers.web.scripts import evaluate_in, on_every_document, source
from qaloop.drivers.web.settler import Settler
from qaloop.drivers.web.targeting import Targeter
from qaloop.drivers.web.timeouts import Result, TimedCalls
from qaloop.drivers.web.traffic import Traffic, is_among
from qaloop.drivers.web.tree import TreeReader
from qaloop.drivers.web.trouble import Trouble
from qaloop.drivers.web.watching import Watch
from qaloop.drivers.web.windows import Windows
from qaloop.drivers.writes import Write, WriteGuard, refuse_if_blocked
from qaloop.sandbox.ports import is_local

MAX_SIGNALS = 5000
"""Beyond this, a page that fails in a loop tells only of its writes."""
MOST_ENTRIES = 2
WIPE_SECONDS = 10
SCRIPT_EFFORT = 3
"""Walkers' scripts get this many times as long as an action."""


class WebDriver:
    def __init__(self, settings: DriverSettings) -> None:
        self.condition = DESKTOP
        self.signals: list[Signal] = []
        self.writes_allowed = True
        self.read_only_origins: set[str] = set()
        self.guard: WriteGuard | None = None
        self.keeps_caches = self.is_visible = False
        self.chance: Chance | None = None
        self._chance_script = AsyncExitStack()
        self._clock_shift_ms = 0
        self._settings = settings
        self._is_opening = False
        self._traffic = Traffic(settings, self._may_write, self._report)
        self._listener = Listener(settings.url, self._traffic.allows, self._report, self._may_confirm)
        self._trouble = Trouble(lambda url: self._live.settler.requests.excuse({url}))
        self._request_log = RequestLog()
        self.requests = self._request_log.requests
        self._trees = TreeReader()
        self._long_polls: set[str] = set()
        self._screencast = Screencast()
        self._coverage = ScriptCoverage()
        self._may_cache_code = self._caches_code = True
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._opened: TimedCalls | None = None
        self._profiles = Profiles()

    @property
    def capabilities(self) -> frozenset[Capability]:
        is_started = self._settings.app and self._settings.app.start
        return OF_A_BROWSER | ({"process"} if is_started else frozenset())

    @property
    def page_request(self) -> Request | None:
        pages = self._opened.windows.context.pages if self._opened else []
        return self._request_log.pages.get(pages[-1]) if pages else None

    async def open(self, condition: Condition) -> None:
        self._is_opening = True  # What the last page sends as it closes must not reach the restored data.
        self._trouble.end()
        self._traffic.own_pages.clear()
        try:
            self._opened = await self._profiles.close_all_but_the_first(self._opened)
            if self._browser and self._caches_code and not self._may_cache_code:
                await self._browser.close()
                self._browser = self._opened = None
            if not await self._wipe(condition):
                await self._open_context(condition)
            await self._coverage.rest()
            await self._set_chance()
        except Error as error:
            raise BrowserError(f"The browser opened no window: {one_line(error.message)}") from error
        finally:
            self._is_opening = False
        self.condition = condition
        self._listener.gesture, self.guard = steps.Gesture(), None
        self.signals.clear()

    async def close(self) -> None:
        self.writes_allowed = False
        if self._browser:
            await self._browser.close()
        if self._playwright:
            await self._playwright.stop()
        self._traffic.close()
        self._playwright = self._browser = self._opened = None
        self._chance_script, self._profiles = AsyncExitStack(), Profiles()
        self.writes_allowed = True

    async def switch_profile(self, name: str) -> bool:
        if name == self._profiles.name:
            return False
        self._opened = self._profiles.swap(self._live, name)
        if self._opened:
            await self._change(self.condition, hurries=True)
            return False
        try:
            await self._open_context(self.condition)
            if script := self._script_of_chance():
                await self._live.windows.context.add_init_script(script)
        except Error as error:
            raise BrowserError(f"The browser opened no window: {one_line(error.message)}") from error
        return True

    async def show_page(self, path: str, html: str) -> None:
        self._traffic.own_pages[path] = html
        session = await self._live.read(self._live.windows.session)
        # The app's service worker might answer for any address of its origin.
        await self._live.once(session.send("Network.enable"))
        await self._live.once(session.send("Network.setBypassServiceWorker", {"bypass": True}))
        try:
            await self.perform(steps.Goto(url=path))
        finally:
            with suppress(Error):
                await session.send("Network.setBypassServiceWorker", {"bypass": False})
                await session.send("Network.disable")

    async def load_state(self, state: BrowserState) -> None:
        windows = self._live.windows
        windows.cache.has_written = True  # As a login would have: what comes now is for this user alone.
        windows.note_origins(each.origin for each in state.origins)
        await self._live.once(windows.context.set_storage_state(state.for_playwright()))

    async def record(self, tell: Callable[[Deed], None], on_ready: Callable[[], None]) -> None:
        recorder = Recorder(self._live.windows, self._settings.url, tell)
        await self._live.once(recorder.start())
        self._listener.answers_dialogs = False
        on_ready()
        try:
            await recorder.wait_until_closed()
        finally:
            self._listener.answers_dialogs = True

    async def read_state(self) -> BrowserState:
        return BrowserState.model_validate(await self._live.once(self._live.windows.context.storage_state()))

    async def save_state(self) -> Any:
        return await self._live.once(saved_state.save(self._live.windows))

    def restoring(self, state: Any) -> AbstractAsyncContextManager[None]:
        return saved_state.restoring(self._live, state)

    async def set_condition(self, condition: Condition) -> None:
        await self._change(condition, hurries=True)

    async def location(self) -> str:
        async def read() -> str:
            return printable(relative_to(self._settings.url, self._page.url))

        return await self._live.read(read)

    async def tree(self) -> Node:
        return await self._live.read(lambda: self._trees.read(self._page))

    async def find(self, target: Target) -> list[Element]:
        return [match.element for match in await self._live.read(lambda: locating.find(self._page, target))]

    async def identify(self, handle: str) -> Identity:
        for is_last_try in (False, True):
            if identity := await self._live.read(lambda: identifying.identify(self._page, handle)):
                return identity
            if not is_last_try:
                await self.tree()  # Hands the ref on, if its item was only redrawn.
        raise ActionError(
            f"The element {one_line(handle, 40)} is no longer on the page. Take a new snapshot."
        )

    async def perform(self, action: steps.Action, pinned: Sequence[Identity] = ()) -> None:
        match action:
            case steps.ChangeCondition():
                await self._change(action.applied_to(self.condition), hurries=False)
            case steps.Menu():
                await follow_menu(self, action)
            case steps.Gesture():
                async with self._trouble.during(action.network, self._live.settle):
                    await self._gesture(action, pinned)
            case _:
                raise ActionError(f"{action}: only a flow can do that.")

    async def screenshot(self, marks: Sequence[Target] = ()) -> bytes:
        return await self._live.read(lambda: screenshots.screenshot(self._page, marks))

    async def evaluate(self, script: Path, argument: Any = None, needs: Sequence[Path] = ()) -> list[Any]:
        results = await self._live.read(
            lambda: in_each_frame(self._page, lambda frame: evaluate_in(frame, script, argument, needs)),
            SCRIPT_EFFORT,
        )
        return list(results.values())

    async def measure_scripts(self, is_on: bool) -> None:
        self._may_cache_code &= not is_on
        await self._coverage.switch(is_on)

    async def take_scripts(self) -> list[ScriptRun]:
        return await self._coverage.take()

    @asynccontextmanager
    async def watching(
        self, target: Target, on_change: Callable[[list[Element]], None]
    ) -> AsyncIterator[None]:
        watch = Watch(self._page, target, on_change)
        await self._live.once(watch.start())
        try:
            yield
        finally:
            await self._live.once(watch.stop())

    @asynccontextmanager
    async def filming(self, on_frame: Callable[[bytes], None]) -> AsyncIterator[None]:
        await self._screencast.start(on_frame)
        try:
            yield
        finally:
            await self._screencast.stop()

    @property
    def _live(self) -> TimedCalls:
        if not self._opened:
            raise BrowserError("The browser has no open window.")
        return self._opened

    @property
    def _page(self) -> Page:
        return self._live.windows.page

    def _may_write(self, write: Write) -> bool:
        if not self.writes_allowed or self._is_opening or is_among(write.url, self.read_only_origins):
            return False
        return not self.guard or self.guard.allows(write)

    def _may_confirm(self, question: str) -> bool:
        if self.guard:
            self.guard.note_stopped(one_line(question))
        return not self.guard

    def _report(self, signal: Signal) -> None:
        if signal.kind == "write" and self._opened:
            self._opened.windows.cache.has_written = True
        if len(self.signals) < MAX_SIGNALS or signal.kind in ("write", "blocked-write", "download"):
            self.signals.append(signal)

    async def _gesture(self, action: steps.Gesture, pinned: Sequence[Identity]) -> None:
        earlier, targeter = len(self.signals), Targeter(self._live.windows, pinned)
        self._listener.gesture = action
        if self.guard and self.guard.is_over:
            self.guard = None
        for _ in range(MOST_ENTRIES):
            act = partial(actions.act, targeter, action, self._settings.url, self._traffic.allows)
            await self._settled(act)
            if self.guard:
                self.guard.raise_if_stopped()
            refuse_if_blocked(action, self.signals[earlier:])
            is_entry = isinstance(action, steps.Type | steps.SetValue | steps.Select)
            if not (is_entry and await self._live.read(lambda: fields.was_entry_lost(self._page))):
                return
            targeter = Targeter(self._live.windows)  # The field may be a new element by now.
        raise NotActionable(f"{action}: the page keeps losing it, as if it were still starting.")

    async def _settled(self, work: Callable[[], Awaitable[Result]]) -> Result:
        live = self._live
        await live.read(live.windows.ready)
        live.settler.begin()
        result = await live.once(work())
        await live.settle()
        return result

    async def _change(self, condition: Condition, hurries: bool) -> None:
        self._live.settler.begin()
        await self._live.read(lambda: self._live.windows.apply(condition))
        self.condition = condition
        await self._live.settle(hurries)

    async def _set_chance(self) -> None:
        with suppress(Error):  # Its context may be closed by now.
            await self._chance_script.aclose()
        if self.chance:
            self._clock_shift_ms = round((self.chance.clock - time.time()) * 1000)
        if script := self._script_of_chance():
            added = await self._live.windows.context.add_init_script(script)
            await self._chance_script.enter_async_context(added)

    def _script_of_chance(self) -> str:
        return f"({source('chance.js')})({self.chance.seed}, {self._clock_shift_ms})" if self.chance else ""

    async def _wipe(self, condition: Condition) -> bool:
        if self._opened and self._opened.windows.born_at == condition and not self._opened.windows.is_worn:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._opened.windows.wipe(self.keeps_caches), WIPE_SECONDS)
                self._opened.settler.requests.forget_slow_requests()
                self._opened.settler.requests.drop(self._page)
                self._request_log.pages.clear()
                return True
        return False

    async def _open_context(self, condition: Condition) -> None:
        if self._opened:
            with suppress(Error):
                await self._opened.windows.context.close()
        context = await new_context(await self._running_browser(), condition, self._settings)
        await self._take_over(context, condition)

    async def _take_over(self, context: BrowserContext, condition: Condition) -> None:
        await context.add_init_script(on_every_document())
        if condition.hardship:
            await context.add_init_script(source(f"hardships/{condition.hardship}.js"))
        self._listener.listen(context)
        self._request_log.listen(context, self._settings.url)
        context.on("request", self._traffic.on_request)
        context.on("page", self._on_page)
        windows = Windows(context, condition)
        windows.on_session += [self._screencast.attach, self._coverage.attach]
        self._opened = TimedCalls(
            windows, Settler(windows, self._listener, self._traffic.allows, self._long_polls), self._listener
        )
        await windows.ready()

    def _on_page(self, page: Page) -> None:
        page.on("websocket", self._traffic.on_socket)
        if not self.is_visible:  # Listening keeps the chooser from opening.
            page.on("filechooser", lambda _: self._listener.on_file_chooser())

    async def _running_playwright(self) -> Playwright:
        if not self._playwright:
            self._playwright = await async_playwright().start()
            await self._playwright.selectors.register("qaloop", source("by_id.js"))
        return self._playwright

    async def _running_browser(self) -> Browser:
        if not (self._browser and self._browser.is_connected()):
            arguments = await self._traffic.browser_arguments()
            # A server here signs its own certificate. A context's setting would miss service workers.
            if is_local(urlsplit(self._settings.url).hostname or ""):
                arguments.append("--ignore-certificate-errors")
            self._caches_code = self._may_cache_code
            arguments += [] if self._caches_code else [NO_CODE_CACHE]
            self._browser = await launch(await self._running_playwright(), arguments, self.is_visible)
            await self._traffic.police(self._browser, self._trouble)
        return self._browser
