"""Following a target's matches from inside the page, frame by drawn frame."""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import ConsoleMessage, Error, Frame, Page

from qaloop.core.nodes import Element
from qaloop.core.targets import Target
from qaloop.drivers.web.frames import frames_of, in_each_frame
from qaloop.drivers.web.locating import element_from, find, for_page
from qaloop.drivers.web.scripts import call


class Watch:
    def __init__(self, page: Page, target: Target, on_change: Callable[[list[Element]], None]) -> None:
        self._page = page
        self._target = target
        self._on_change = on_change
        self._prefix = f"qaloop-{secrets.token_hex(4)}"
        self._names: dict[Frame, str] = {}
        self._matches: dict[str, list[Element]] = {}

    async def start(self) -> None:
        matches = await find(self._page, self._target)
        self._on_change([match.element for match in matches])
        frames = list(dict.fromkeys(match.frame for match in matches)) or frames_of(self._page)
        self._names = {frame: str(number) for number, frame in enumerate(frames)}
        self._matches = {
            name: [match.element for match in matches if match.frame is frame]
            for frame, name in self._names.items()
        }
        self._page.on("console", self._on_console)
        self._page.on("domcontentloaded", self._on_new_page)
        for frame in frames:
            await self._watch(frame)

    async def stop(self) -> None:
        try:
            if not self._page.is_closed():
                await in_each_frame(self._page, lambda frame: call(frame, "stopWatching"))
        finally:
            self._page.remove_listener("console", self._on_console)
            self._page.remove_listener("domcontentloaded", self._on_new_page)

    async def _watch(self, frame: Frame) -> None:
        await call(frame, "watch", for_page(self._target), f"{self._prefix} {self._names[frame]} ")

    async def _on_new_page(self, page: Page) -> None:
        if page.main_frame in self._names:
            with suppress(Error):  # It has been left already.
                await self._watch(page.main_frame)

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.text.startswith(self._prefix):
            _, name, reply = message.text.split(" ", 2)
            self._matches[name] = [element_from(each) for each in json.loads(reply)]
            self._on_change([element for some in self._matches.values() for element in some])
