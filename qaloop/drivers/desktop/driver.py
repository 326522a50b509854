"""The `desktop` driver: accessibility actions first, and the bubble's pointer and keys for the rest."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError, UsageError
from qaloop.drivers.bubble.bubble import IS_POSSIBLE, Bubble
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.desktop.line import Line
from qaloop.drivers.desktop.windows import window_of
from qaloop.drivers.extras import require_extra
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.trees.inputs import Input, InputSurface
from qaloop.drivers.trees.native import NativeDriver, NativeSurface
from qaloop.drivers.trees.surface import Held
from qaloop.drivers.trees.widgets import Widget
from qaloop.process.owners import owned_by
from qaloop.sandbox.app_control import AppControl

READINGS = 3
"""A widget that goes away in the middle of a reading spoils it."""
REDRAW_SECONDS = 0.3
"""A new theme changes nothing in the tree, so nothing tells when it has been drawn."""


class DesktopDriver(NativeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        if settings.url:
            raise UsageError("The desktop driver takes no url. It starts the app by app.start.")
        super().__init__(_Desktop(settings))

    def check_system(self) -> str:
        require_extra("xa11y")
        return super().check_system()

    def filming(self, on_frame: Callable[[bytes], None]) -> AbstractAsyncContextManager[None]:
        return self._native.bubble.filming(on_frame)


class _Desktop(NativeSurface, InputSurface):
    opens_at_any_size = IS_POSSIBLE

    def __init__(self, settings: DriverSettings) -> None:
        self.bubble = Bubble(settings.display, is_accessible=True)
        self.capabilities = frozenset({"bounds"})
        if IS_POSSIBLE:
            self.capabilities |= {"screenshots", "themes", "keys", "pointer"}
        if IS_POSSIBLE and self.bubble.kind == "x11":
            self.capabilities |= {"sizes"}
        self._line: Line | None = None
        self._size: tuple[int, int] | None = None
        self._owner = ""
        self._theme = ""

    def expect_app(self, app_control: AppControl) -> Mapping[str, str]:
        self._line, self._owner, self._theme = Line(self.bubble.variables), app_control.owner, ""
        return {}

    async def connect(self) -> None:
        pass

    async def open(self, condition: Condition) -> None:
        if IS_POSSIBLE and "sizes" not in self.capabilities:
            await self.resize(condition.width, condition.height)

    async def close(self) -> None:
        if self._line:
            await self._line.close()

    async def read(self) -> Widget:
        # A bubble holds this app alone, under process ids that mean nothing out here.
        pids = None if IS_POSSIBLE else [each.pid for each in owned_by(self._owner)]
        trouble = AppError("The app has no window.")
        for _ in range(READINGS):
            try:
                window = window_of(await self._asked.ask("read", pids), self._size, self.bubble.kind == "x11")
            except AppError as error:
                trouble = error
            else:
                if window.children:
                    return window
        raise trouble

    async def click(self, held: Held, how: steps.Pointing) -> None:
        is_plain = isinstance(how, steps.Click) and not (how.at or how.modifiers)
        if not (is_plain and await self._act(held, "press", "toggle")):
            await super().click(held, how)

    async def type(self, held: Held, text: str) -> None:
        await self.focus(held)
        if not await self._try(held, "set_value", text):
            await super().type(held, text)

    async def set_value(self, held: Held, value: str) -> None:
        is_number = held.widget.role in ("slider", "spinbutton") and re.fullmatch(r"-?\d+(\.\d+)?", value)
        if not (is_number and await self._try(held, "set_numeric_value", float(value))):
            await super().set_value(held, value)

    async def focus(self, held: Held) -> None:
        if held.reach and IS_POSSIBLE:  # GTK 4 has no action for it.
            await super().focus(held)
        else:
            await self._try(held, "focus")

    async def send(self, inputs: Sequence[Input]) -> None:
        if not IS_POSSIBLE:
            raise Unable("That needs a pointer or keys, and on this system those are yours.")
        await self.bubble.display.send(inputs)

    async def resize(self, width: int, height: int) -> None:
        self._size = await self.bubble.display.fit(width, height)

    async def set_theme(self, theme: str) -> None:
        earlier, self._theme = self._theme or "light", theme
        if theme != earlier:
            await self.bubble.set_theme(theme)
            await asyncio.sleep(REDRAW_SECONDS)

    async def picture(self) -> bytes:
        return await self.bubble.display.picture()

    async def _act(self, held: Held, *actions: str) -> bool:
        """The first of them that the widget offers."""
        offered = next((each for each in actions if each in held.widget.handle[1]), None)
        return bool(offered and await self._try(held, offered))

    async def _try(self, held: Held, action: str, *arguments: object) -> bool:
        try:
            return bool(await self._asked.ask("act", held.widget.handle[0], action, arguments))
        except AppError:
            await self.read()  # If the app still answers, only this widget would not.
            return False

    @property
    def _asked(self) -> Line:
        if not self._line:
            raise AppError("The app has not been started.")
        return self._line
