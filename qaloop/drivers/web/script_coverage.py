"""Which parts of the pages' scripts have run, from V8's block coverage."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from qaloop.core.script_runs import Script, ScriptRun

PATIENCE_SECONDS = 10
"""A frozen page never answers."""
MOST_KNOWN = 5_000
TAKES_BETWEEN_RELEASES = 100
"""While V8 counts, it keeps every page that was loaded. Letting go costs compiling the scripts again."""
NO_CODE_CACHE = "--v8-cache-options=none"
"""A script that comes from the browser's cache of compiled code has no block counters."""

ScriptKey = tuple[str, str]
"""Its id and its address: ids begin anew in each process."""


@dataclass(frozen=True)
class _Parsed:
    length: int
    is_inline: bool


class _Window:
    def __init__(self, session: CDPSession) -> None:
        self.session = session
        self.is_counting = False
        self.takes = 0
        """Since it began to count."""
        self.scripts: dict[ScriptKey, Script | None] = {}
        self._is_debugged = False
        self.parsed: dict[ScriptKey, _Parsed] = {}
        session.on("Debugger.scriptParsed", self._on_parsed)
        session.on("Debugger.paused", self._on_paused)

    async def count(self, is_counting: bool) -> None:
        self.is_counting, self.takes = is_counting, 0
        await self.session.send("Profiler.enable" if is_counting else "Profiler.disable")
        if is_counting:
            await self.session.send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": True})

    async def debug(self, is_debugged: bool) -> None:
        if is_debugged == self._is_debugged:
            return
        self._is_debugged = is_debugged
        self.parsed.clear()
        await self.session.send("Debugger.enable" if is_debugged else "Debugger.disable")
        if is_debugged:
            await self.session.send("Debugger.setSkipAllPauses", {"skip": True})

    async def release(self) -> None:
        self.scripts.clear()
        await self.count(False)
        await self.debug(True)  # This drops the compiled scripts, which have no counters now.
        await self.session.send("HeapProfiler.collectGarbage")  # Or counting would take hold of it all again.

    async def read(self, key: ScriptKey) -> tuple[Script, int] | None:
        """With its length as V8 counts it. None if it is another window's, or its page has gone."""
        await self.debug(True)
        with suppress(Error, KeyError):
            parsed = self.parsed[key]
            answer = await self.session.send("Debugger.getScriptSource", {"scriptId": key[0]})
            # A page may ask for one script under ever new queries, to get past caches.
            url, text = key[1].partition("?")[0], answer["scriptSource"]
            if not parsed.is_inline:  # Those vary without end, and Python 3.12 never frees an interned text.
                text = sys.intern(text)
            return Script(url, text, parsed.is_inline), parsed.length
        return None

    async def process(self) -> str:
        return str((await self.session.send("Runtime.getIsolateId"))["id"])

    def _on_parsed(self, event: dict[str, Any]) -> None:
        if len(self.parsed) > MOST_KNOWN:
            del self.parsed[next(iter(self.parsed))]
        if event["url"] or event.get("sourceMapURL"):
            is_inline = bool(event["startLine"] or event["startColumn"]) and not event.get("hasSourceURL")
            self.parsed[event["scriptId"], event["url"]] = _Parsed(event["length"], is_inline)

    async def _on_paused(self, event: object) -> None:
        with suppress(Error):
            await self.session.send("Debugger.resume")


class ScriptCoverage:
    """V8 keeps its counts from page to page within a process, so a navigation loses none.

    Only the debugger gives a script's text, and while it is on, no compiled script is reused. Turning it off
    takes the block counters from all that is compiled. So it comes on for a new script, until `rest`.
    """

    def __init__(self) -> None:
        self._is_on = False
        self._windows: dict[Page, _Window] = {}
        self._known: dict[tuple[str, int], Script | None] = {}
        """By address and length. None where those fit several scripts."""

    async def attach(self, page: Page, session: CDPSession) -> None:
        self._windows[page] = _Window(session)
        page.on("close", self._forget)
        await self._count_in_each_process()

    async def switch(self, is_on: bool) -> None:
        """Either way it forgets the scripts, since the build may be new."""
        self._is_on = is_on
        self._known.clear()
        for window in list(self._windows.values()):
            async with _if_it_answers():
                await window.release()
                await window.debug(is_on)
        await self._count_in_each_process()

    async def rest(self) -> None:
        """While the window is blank."""
        for window in list(self._windows.values()):
            async with _if_it_answers():
                if window.takes >= TAKES_BETWEEN_RELEASES:
                    await window.release()
                await window.debug(False)
        await self._count_in_each_process()

    async def take(self) -> list[ScriptRun]:
        await self._count_in_each_process()
        runs = []
        for window in [window for window in self._windows.values() if window.is_counting]:
            async with _if_it_answers():
                runs += await self._take_from(window)
        return runs

    def _forget(self, page: Page) -> None:
        self._windows.pop(page, None)

    async def _count_in_each_process(self) -> None:
        """Through one window: a popup that shared the counting would end it for its opener as it closed."""
        windows = list(self._windows.values())
        for window in (window for window in windows if self._is_on and not window.is_counting):
            async with _if_it_answers():
                others = [await each.process() for each in windows if each.is_counting]
                if not others or await window.process() not in others:
                    await window.count(True)

    async def _take_from(self, window: _Window) -> list[ScriptRun]:
        window.takes += 1
        answer = await window.session.send("Profiler.takePreciseCoverage")
        ran = {(each["scriptId"], each["url"]): each["functions"] for each in answer["result"]}
        for cache in (self._known, window.scripts):
            if len(cache) > MOST_KNOWN:
                cache.clear()
        for key, functions in ran.items():
            first = functions[0]["ranges"][0]
            if first["startOffset"] == 0 and (known := self._known.get((key[1], first["endOffset"]))):
                window.scripts[key] = known
        unknown = [key for key in ran if key not in window.scripts]
        if any(url for _, url in unknown):
            await window.debug(True)
        for key in unknown:
            # Playwright's scripts and qaloop's have no address. One that the page compiled itself has a map.
            if key[1] or key in window.parsed:
                window.scripts[key] = await self._read(key, window)
        return [ScriptRun(script, ran[key]) for key in ran if (script := window.scripts.get(key))]

    async def _read(self, key: ScriptKey, counting: _Window) -> Script | None:
        for window in (counting, *(each for each in self._windows.values() if not each.is_counting)):
            if found := await window.read(key):
                script, length = found
                if self._known.setdefault((key[1], length), script) != script:
                    self._known[key[1], length] = None
                return script
        return None


@asynccontextmanager
async def _if_it_answers() -> AsyncIterator[None]:
    """The next step tells of a window that is lost."""
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield
