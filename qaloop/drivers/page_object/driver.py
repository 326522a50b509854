"""The `page-object` driver: the app's own object reads and clicks, and the browser does the rest."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError, NotActionable
from qaloop.core.nodes import Bounds
from qaloop.core.polling import Poll
from qaloop.core.text import one_line
from qaloop.drivers.capabilities import OF_A_BROWSER
from qaloop.drivers.protocol import DriverSettings, Identity
from qaloop.drivers.trees.driver import TreeDriver
from qaloop.drivers.trees.inputs import Button, Input, InputSurface, Key, Move, Text, Wheel, chord
from qaloop.drivers.trees.snapshot_parser import has_bounds, parse_snapshot
from qaloop.drivers.trees.surface import Located, erase
from qaloop.drivers.trees.widgets import Widget, moved
from qaloop.drivers.web.driver import WebDriver
from qaloop.drivers.web.scripts import call, source

ASK = Path(__file__).with_name("ask.js")

FLAG = "driver"
LOAD_SECONDS = 20.0
"""WebAssembly is compiled after the page has loaded."""
IDLE_SECONDS = 10.0
POLL_SECONDS = 0.05
NO_SUCH_TOOL = re.compile(r"error: (unknown|no such|unsupported) tool", re.I)


class HostBrowser(WebDriver):
    """The browser that the canvas app runs in."""

    async def ask(self, name: str | None, verb: str, given: dict[str, str] | None = None) -> dict[str, Any]:
        def work() -> Any:
            return self._page.evaluate(source(ASK), [name, verb, given or {}])

        reply: dict[str, Any] = json.loads(await (self._settled(work) if given else self._live.read(work)))
        return reply

    async def send(self, inputs: Sequence[Input]) -> None:
        await self._settled(lambda: self._send(inputs))

    async def _send(self, inputs: Sequence[Input]) -> None:
        mouse, keyboard, presses = self._page.mouse, self._page.keyboard, 0
        for each in inputs:
            match each:
                case Move(x, y):
                    await mouse.move(x, y)
                case Button(which, is_down):
                    presses += is_down
                    await (mouse.down if is_down else mouse.up)(button=which, click_count=presses)
                case Key(name, is_down):
                    await (keyboard.down if is_down else keyboard.up)(name)
                case Text(text):
                    await keyboard.type(text)
                case Wheel(dx, dy):
                    await mouse.wheel(dx, dy)
            await call(self._page.main_frame, "nextFrame")  # Such apps look at their input once a frame.


class PageSurface(InputSurface):
    quiet_seconds = 0.05
    effect_seconds = 0.2

    def __init__(self, window: HostBrowser, name: str | None) -> None:
        self.capabilities = OF_A_BROWSER - {"dom", "bounds", "pointer"}
        self._browser, self._given_name = window, name
        self._name = name
        """Once found, since looking through `window` is slow. Another page may have another."""
        self._is_blank = True
        self._takes_refs = False
        self._last = Widget("window")

    async def open(self, condition: Condition) -> None:
        await self._browser.open(condition)
        self._is_blank = True

    async def close(self) -> None:
        await self._browser.close()

    async def location(self) -> str:
        return _with_flag(await self._browser.location(), False)

    async def navigate(self, action: steps.Goto | steps.Reload | steps.Back | steps.CloseWindow) -> None:
        if isinstance(action, steps.Goto):
            action = action.model_copy(update={"url": _with_flag(action.url, True)})
        await self._browser.perform(action)
        self._is_blank, self._name = False, self._given_name
        poll = Poll(LOAD_SECONDS, every=POLL_SECONDS)
        while not (await self.read()).children and await poll.again():
            pass

    async def read(self) -> Widget:
        if self._is_blank:
            return Widget("window")
        reply = await self._ask("snapshot")
        if _is_error(answer := reply.get("answer")):
            raise AppError(f"The app's object gave no snapshot: {one_line(str(answer))}")
        window = parse_snapshot(answer or [], title=reply["title"])
        if has_bounds(window):
            self.capabilities |= {"bounds", "pointer"}
        self._takes_refs = reply["takesRefs"]
        states = (*window.states, *["scrollable"] * reply["scrolls"])
        self._last = replace(
            moved(window, *reply["origin"]), bounds=Bounds(0, 0, *reply["size"]), states=states
        )
        return self._last

    async def idle(self) -> bool:
        poll = Poll(IDLE_SECONDS, every=POLL_SECONDS)
        while not self._is_blank:
            reply = await self._ask("idle")
            if reply.get("isUnknown"):
                break
            if reply.get("answer") is not False:  # One that returns a promise has been waited for.
                await self._ask("wait")
                return True
            if not await poll.again():
                break
        return False

    async def click(self, located: Located, how: steps.Pointing) -> None:
        is_plain = isinstance(how, steps.Click) and not (how.at or how.modifiers)
        if not (is_plain and await self._click_by_the_app(located.widget)):
            await super().click(located, how)

    async def focus(self, located: Located) -> None:
        if not await self._click_by_the_app(located.widget):
            await super().focus(located)

    async def type(self, located: Located, text: str) -> None:
        await self.focus(located)
        await erase(located.widget, lambda key: self.press(key, None), self.read)
        if text and not await self._do("type", text=text):
            await self.send([Text(text)])

    async def press(self, key: str, located: Located | None) -> None:
        if located:
            await self.focus(located)
        if not await self._do("key", key=_as_apps_write(key)):
            await self.send(chord(key))

    async def send(self, inputs: Sequence[Input]) -> None:
        await self._ask("focus")
        await self._browser.send(inputs)

    async def resize(self, width: int, height: int) -> None:
        await self._change(width=width, height=height)

    async def set_theme(self, theme: str) -> None:
        await self._change(theme=theme)

    async def picture(self) -> bytes:
        return await self._browser.screenshot()

    async def _change(self, **change: object) -> None:
        if (wanted := self._browser.condition.model_copy(update=change)) != self._browser.condition:
            await self._browser.set_condition(wanted)

    async def _click_by_the_app(self, widget: Widget) -> bool:
        """False if the app cannot be told which one is meant."""
        if self._takes_refs and widget.handle:
            return await self._do("click", ref=str(widget.handle))
        label = widget.name or (widget.value if widget.role == "text" else "")
        if label and _count(self._last, widget.role, label) == 1:
            return await self._do("click", label=label)
        if not widget.bounds:
            raise NotActionable("the app clicks by label alone, and it has none of its own, and no bounds.")
        return False

    async def _do(self, verb: str, **given: str) -> bool:
        """False if the app has no such tool."""
        reply = await self._ask(verb, given)
        answer = reply.get("answer")
        if reply.get("isUnknown") or NO_SUCH_TOOL.match(str(answer)):
            return False
        if _is_error(answer) or answer is False:
            raise NotActionable(f"the app answered {one_line(str(answer))}")
        return True

    async def _ask(self, verb: str, given: dict[str, str] | None = None) -> dict[str, Any]:
        poll = Poll(LOAD_SECONDS, every=POLL_SECONDS)
        while len(names := (reply := await self._browser.ask(self._name, verb, given))["names"]) != 1:
            if names:
                raise AppError(f"The page has several objects ({', '.join(names)}). Set app.object to one.")
            if not await poll.again():
                wanted = f"window.{self._name}" if self._name else "object on window"
                raise AppError(f"With ?{FLAG}, the page has no {wanted} that offers call() or snapshot().")
        self._name = names[0]
        return reply


def _is_error(answer: object) -> bool:
    return isinstance(answer, str) and answer.startswith("error:")


def _with_flag(url: str, is_wanted: bool) -> str:
    parts = urlsplit(url)
    others = [each for each in parts.query.split("&") if each and each != FLAG]
    has_own = any(each.startswith(f"{FLAG}=") for each in others)
    return parts._replace(query="&".join([*others, *[FLAG] * (is_wanted and not has_own)])).geturl()


def _as_apps_write(key: str) -> str:
    """Ctrl+N for Control+n."""
    return re.sub(r"(?<=\+)[a-z]$", lambda letter: letter[0].upper(), key.replace("Control+", "Ctrl+"))


def _count(widget: Widget, role: str, label: str) -> int:
    """A field wins over the text that labels it."""
    is_one = label == (widget.value if role == "text" == widget.role else widget.name)
    return is_one + sum(_count(each, role, label) for each in widget.children)


class PageObjectDriver(TreeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        self._browser = HostBrowser(settings)
        surface = PageSurface(self._browser, settings.app.page_object if settings.app else None)
        super().__init__(surface, self._browser.signals)

    async def perform(self, action: steps.Action, pinned: Sequence[Identity] = ()) -> None:
        self._browser.writes_allowed = self.writes_allowed
        self._browser.read_only_origins = self.read_only_origins
        await super().perform(action, pinned)

    def filming(self, on_frame: Callable[[bytes], None]) -> AbstractAsyncContextManager[None]:
        return self._browser.filming(on_frame)
