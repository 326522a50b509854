"""The app's own object reads and clicks; the browser does the rest."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.core.nodes import Bounds
from qaloop.core.text import one_line
from qaloop.drivers.capabilities import OF_A_BROWSER
from qaloop.drivers.page_object.window import Window
from qaloop.drivers.trees.editing import erase
from qaloop.drivers.trees.inputs import Input, InputSurface, Text, chord
from qaloop.drivers.trees.surface import Held, Hindered
from qaloop.drivers.trees.widgets import Widget, moved
from qaloop.drivers.trees.written import has_bounds, window_of

FLAG = "driver"
LOAD_SECONDS = 20.0
"""WebAssembly is compiled after the page has loaded."""
IDLE_SECONDS = 10.0
POLL_SECONDS = 0.05
NO_SUCH_TOOL = re.compile(r"error: (unknown|no such|unsupported) tool", re.I)


class PageSurface(InputSurface):
    quiet_seconds = 0.05
    effect_seconds = 0.2

    def __init__(self, window: Window, name: str | None) -> None:
        self.capabilities = OF_A_BROWSER - {"dom", "bounds", "pointer"}
        self._window, self._given_name = window, name
        self._name = name
        """Once found, since looking through `window` is slow. Another page may have another."""
        self._is_blank = True
        self._takes_refs = False
        self._last = Widget("window")

    async def open(self, condition: Condition) -> None:
        await self._window.open(condition)
        self._is_blank = True

    async def close(self) -> None:
        await self._window.close()

    async def location(self) -> str:
        return _with_flag(await self._window.location(), False)

    async def navigate(self, action: steps.Goto | steps.Reload | steps.Back | steps.CloseWindow) -> None:
        if isinstance(action, steps.Goto):
            action = action.model_copy(update={"url": _with_flag(action.url, True)})
        await self._window.perform(action)
        self._is_blank, self._name = False, self._given_name
        end = time.monotonic() + LOAD_SECONDS
        while not (await self.read()).children and time.monotonic() < end:
            await asyncio.sleep(POLL_SECONDS)

    async def read(self) -> Widget:
        if self._is_blank:
            return Widget("window")
        told = await self._ask("snapshot")
        if _is_error(answer := told.get("answer")):
            raise AppError(f"The app's object gave no snapshot: {one_line(str(answer))}")
        window = window_of(answer or [], title=told["title"])
        if has_bounds(window):
            self.capabilities |= {"bounds", "pointer"}
        self._takes_refs = told["takesRefs"]
        states = (*window.states, *["scrollable"] * told["scrolls"])
        self._last = replace(
            moved(window, *told["origin"]), bounds=Bounds(0, 0, *told["size"]), states=states
        )
        return self._last

    async def idle(self) -> bool:
        end = time.monotonic() + IDLE_SECONDS
        while not self._is_blank and time.monotonic() < end:
            told = await self._ask("idle")
            if told.get("isUnknown"):
                break
            if told.get("answer") is not False:  # One that returns a promise has been waited for.
                await self._ask("wait")
                return True
            await asyncio.sleep(POLL_SECONDS)
        return False

    async def click(self, held: Held, how: steps.Pointing) -> None:
        is_plain = isinstance(how, steps.Click) and not (how.at or how.modifiers)
        if not (is_plain and await self._click_by_the_app(held.widget)):
            await super().click(held, how)

    async def focus(self, held: Held) -> None:
        if not await self._click_by_the_app(held.widget):
            await super().focus(held)

    async def type(self, held: Held, text: str) -> None:
        await self.focus(held)
        await erase(held.widget, lambda key: self.press(key, None), self.read)
        if text and not await self._do("type", text=text):
            await self.send([Text(text)])

    async def press(self, key: str, held: Held | None) -> None:
        if held:
            await self.focus(held)
        if not await self._do("key", key=_as_apps_write(key)):
            await self.send(chord(key))

    async def send(self, inputs: Sequence[Input]) -> None:
        await self._ask("focus")
        await self._window.send(inputs)

    async def resize(self, width: int, height: int) -> None:
        await self._change(width=width, height=height)

    async def set_theme(self, theme: str) -> None:
        await self._change(theme=theme)

    async def picture(self) -> bytes:
        return await self._window.screenshot()

    async def _change(self, **change: object) -> None:
        if (wanted := self._window.condition.model_copy(update=change)) != self._window.condition:
            await self._window.set_condition(wanted)

    async def _click_by_the_app(self, widget: Widget) -> bool:
        """False if the app cannot be told which one is meant."""
        if self._takes_refs and widget.handle:
            return await self._do("click", ref=str(widget.handle))
        label = widget.name or (widget.value if widget.role == "text" else "")
        if label and _count(self._last, widget.role, label) == 1:
            return await self._do("click", label=label)
        if not widget.bounds:
            raise Hindered("the app clicks by label alone, and it has none of its own, and no bounds.")
        return False

    async def _do(self, verb: str, **given: str) -> bool:
        """False if the app has no such tool."""
        told = await self._ask(verb, given)
        answer = told.get("answer")
        if told.get("isUnknown") or NO_SUCH_TOOL.match(str(answer)):
            return False
        if _is_error(answer) or answer is False:
            raise Hindered(f"the app answered {one_line(str(answer))}")
        return True

    async def _ask(self, verb: str, given: dict[str, str] | None = None) -> dict[str, Any]:
        end = time.monotonic() + LOAD_SECONDS
        while len(names := (told := await self._window.ask(self._name, verb, given))["names"]) != 1:
            if names:
                raise AppError(f"The page has several objects ({', '.join(names)}). Set app.object to one.")
            if time.monotonic() > end:
                wanted = f"window.{self._name}" if self._name else "object on window"
                raise AppError(f"With ?{FLAG}, the page has no {wanted} that offers call() or snapshot().")
            await asyncio.sleep(POLL_SECONDS)
        self._name = names[0]
        return told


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
