"""Which parts of the pages' scripts have run, from V8's block coverage."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from qaloop.drivers.script_runs import Script, ScriptRun

PATIENCE_SECONDS = 5
"""A frozen page never answers."""
MOST_KNOWN = 5_000


@dataclass
class _Window:
    session: CDPSession
    scripts: dict[tuple[str, str], Script | None] = field(default_factory=dict)
    """By id and address: ids begin anew in each process."""


class ScriptCoverage:
    """V8 keeps its counts from page to page within a process, so a navigation loses none.

    The debugger is on only to read a script that is new. While it is, no compiled script is reused.
    """

    def __init__(self) -> None:
        self._is_on = False
        self._windows: dict[Page, _Window] = {}
        self._known: dict[tuple[str, int], Script | None] = {}
        """By address and length. None where those fit several scripts."""

    async def attach(self, page: Page, session: CDPSession) -> None:
        self._windows[page] = _Window(session)
        page.on("close", self._forget)
        if self._is_on:
            await _switch(session, True)

    async def switch(self, is_on: bool) -> None:
        """Either way it forgets the scripts, since the build may be new."""
        self._is_on = is_on
        self._known.clear()
        for window in list(self._windows.values()):
            window.scripts.clear()
            await _switch(window.session, is_on)

    async def take(self) -> list[ScriptRun]:
        runs = []
        for window in list(self._windows.values()) if self._is_on else ():
            with suppress(Error, TimeoutError):  # The next step tells of a window that is lost.
                runs += await self._take_from(window)
        return runs

    def _forget(self, page: Page) -> None:
        self._windows.pop(page, None)

    async def _take_from(self, window: _Window) -> list[ScriptRun]:
        answer = await asyncio.wait_for(window.session.send("Profiler.takePreciseCoverage"), PATIENCE_SECONDS)
        # Playwright's scripts and qaloop's own have no address.
        ran = {(each["scriptId"], each["url"]): each["functions"] for each in answer["result"] if each["url"]}
        for cache in (self._known, window.scripts):
            if len(cache) > MOST_KNOWN:
                cache.clear()
        for key, functions in ran.items():
            first = functions[0]["ranges"][0]
            if first["startOffset"] == 0 and (known := self._known.get((key[1], first["endOffset"]))):
                window.scripts[key] = known
        if unknown := [key for key in ran if key not in window.scripts]:
            await asyncio.wait_for(self._read(window, unknown), PATIENCE_SECONDS)
        return [ScriptRun(script, ran[key]) for key in ran if (script := window.scripts[key])]

    async def _read(self, window: _Window, keys: list[tuple[str, str]]) -> None:
        session = window.session
        parsed: dict[str, dict[str, Any]] = {}

        def on_parsed(event: dict[str, Any]) -> None:
            parsed[event["scriptId"]] = event

        async def read(number: str, url: str) -> None:
            window.scripts[number, url] = None
            with suppress(Error, KeyError):  # Its page has gone.
                event = parsed[number]
                answer = await session.send("Debugger.getScriptSource", {"scriptId": number})
                is_inline = bool(event["startLine"] or event["startColumn"]) and not event.get("hasSourceURL")
                script = window.scripts[number, url] = Script(url, answer["scriptSource"], is_inline)
                if self._known.setdefault((url, event["length"]), script) != script:
                    self._known[url, event["length"]] = None

        session.on("Debugger.scriptParsed", on_parsed)
        try:
            await asyncio.gather(
                session.send("Debugger.enable"), session.send("Debugger.setSkipAllPauses", {"skip": True})
            )
            await asyncio.gather(*(read(*key) for key in keys))
        finally:
            session.remove_listener("Debugger.scriptParsed", on_parsed)
            await asyncio.wait_for(session.send("Debugger.disable"), PATIENCE_SECONDS)


async def _switch(session: CDPSession, is_on: bool) -> None:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            await session.send("Profiler.enable" if is_on else "Profiler.disable")
            if is_on:
                await session.send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": True})
                for command in ("Debugger.enable", "Debugger.disable"):  # Drops what was compiled uncounted.
                    await session.send(command)
