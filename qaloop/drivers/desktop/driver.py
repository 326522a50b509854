"""The `desktop` driver: accessibility actions first, and a virtual pointer and keyboard for the rest."""

import asyncio
import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError, UsageError
from qaloop.core.text import one_line
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.desktop.xa11y_tree import window_from_xa11y
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.trees.inputs import Input, InputSurface
from qaloop.drivers.trees.native import NativeDriver, NativeSurface
from qaloop.drivers.trees.surface import Located
from qaloop.drivers.trees.widgets import Widget
from qaloop.drivers.virtual_desktop.desktop import HAS_VIRTUAL_DESKTOP, VirtualDesktop
from qaloop.drivers.virtual_desktop.requirements import require_extra
from qaloop.process.owners import owned_by
from qaloop.process.programs import PipedProcess, start_piped
from qaloop.sandbox.app_control import AppControl
from qaloop.sandbox.environment import without_keys

READER = Path(__file__).with_name("reader_main.py")
ANSWER_SECONDS = 30

READ_TRIES = 3
"""A widget that goes away in the middle of a reading spoils it."""
REDRAW_SECONDS = 0.3
"""A new theme changes nothing in the tree, so nothing tells when it has been drawn."""


class ReaderProcess:
    """Runs `reader_main.py`, and sends it requests."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        require_extra("xa11y")
        self.variables = variables
        self._process: PipedProcess | None = None

    async def ask(self, *request: object) -> Any:
        process = self._process = self._process or await start_piped(
            [sys.executable, "-P", str(READER)],
            environment={**without_keys(), **self.variables},
            errors="dropped",
        )
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            reply = json.loads(await asyncio.wait_for(process.stdout.readline(), ANSWER_SECONDS))
        except BaseException as error:
            await self.close()  # Or a late answer would be taken for the next one's.
            if isinstance(error, OSError | ValueError):
                raise AppError("The app's accessibility tree does not answer.") from error
            raise
        if "error" in reply:
            raise AppError(f"The app's accessibility tree failed: {one_line(reply['error'])}")
        return reply["answer"]

    async def close(self) -> None:
        if process := self._process:
            self._process = None
            await process.close()


class DesktopDriver(NativeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        if settings.url:
            raise UsageError("The desktop driver takes no url. It starts the app by app.start.")
        super().__init__(_DesktopSurface(settings))

    def check_system(self) -> str:
        require_extra("xa11y")
        return super().check_system()

    def filming(self, on_frame: Callable[[bytes], None]) -> AbstractAsyncContextManager[None]:
        return self._native.desktop.filming(on_frame)


class _DesktopSurface(NativeSurface, InputSurface):
    opens_at_any_size = HAS_VIRTUAL_DESKTOP

    def __init__(self, settings: DriverSettings) -> None:
        self.desktop = VirtualDesktop(settings.display, is_accessible=True)
        self.capabilities = frozenset({"bounds"})
        if HAS_VIRTUAL_DESKTOP:
            self.capabilities |= {"screenshots", "themes", "keys", "pointer"}
        if HAS_VIRTUAL_DESKTOP and self.desktop.kind == "x11":
            self.capabilities |= {"sizes"}
        self._reader_process: ReaderProcess | None = None
        self._size: tuple[int, int] | None = None
        self._owner = ""
        self._theme = ""

    def launch_variables(self, app_control: AppControl) -> Mapping[str, str]:
        self._reader_process, self._owner, self._theme = (
            ReaderProcess(self.desktop.variables),
            app_control.owner,
            "",
        )
        return {}

    async def connect(self) -> None:
        pass

    async def open(self, condition: Condition) -> None:
        if HAS_VIRTUAL_DESKTOP and "sizes" not in self.capabilities:
            await self.resize(condition.width, condition.height)

    async def close(self) -> None:
        if self._reader_process:
            await self._reader_process.close()

    async def read(self) -> Widget:
        # A virtual desktop holds this app alone, under process ids that mean nothing out here.
        pids = None if HAS_VIRTUAL_DESKTOP else [each.pid for each in owned_by(self._owner)]
        trouble = AppError("The app has no window.")
        for _ in range(READ_TRIES):
            try:
                window = window_from_xa11y(
                    await self._reader.ask("read", pids), self._size, self.desktop.kind == "x11"
                )
            except AppError as error:
                trouble = error
            else:
                if window.children:
                    return window
        raise trouble

    async def click(self, located: Located, how: steps.Pointing) -> None:
        is_plain = isinstance(how, steps.Click) and not (how.at or how.modifiers)
        if not (is_plain and await self._act(located, "press", "toggle")):
            await super().click(located, how)

    async def type(self, located: Located, text: str) -> None:
        await self.focus(located)
        if not await self._try(located, "set_value", text):
            await super().type(located, text)

    async def set_value(self, located: Located, value: str) -> None:
        is_number = located.widget.role in ("slider", "spinbutton") and re.fullmatch(r"-?\d+(\.\d+)?", value)
        if not (is_number and await self._try(located, "set_numeric_value", float(value))):
            await super().set_value(located, value)

    async def focus(self, located: Located) -> None:
        if located.reach and HAS_VIRTUAL_DESKTOP:  # GTK 4 has no action for it.
            await super().focus(located)
        else:
            await self._try(located, "focus")

    async def send(self, inputs: Sequence[Input]) -> None:
        if not HAS_VIRTUAL_DESKTOP:
            raise Unable("That needs a pointer or keys, and on this system those are yours.")
        await self.desktop.display.send(inputs)

    async def resize(self, width: int, height: int) -> None:
        self._size = await self.desktop.display.fit(width, height)

    async def set_theme(self, theme: str) -> None:
        earlier, self._theme = self._theme or "light", theme
        if theme != earlier:
            await self.desktop.set_theme(theme)
            await asyncio.sleep(REDRAW_SECONDS)

    async def picture(self) -> bytes:
        return await self.desktop.display.picture()

    async def _act(self, located: Located, *actions: str) -> bool:
        """The first of them that the widget offers."""
        offered = next((each for each in actions if each in located.widget.handle[1]), None)
        return bool(offered and await self._try(located, offered))

    async def _try(self, located: Located, action: str, *arguments: object) -> bool:
        try:
            return bool(await self._reader.ask("act", located.widget.handle[0], action, arguments))
        except AppError:
            await self.read()  # If the app still answers, only this widget would not.
            return False

    @property
    def _reader(self) -> ReaderProcess:
        if not self._reader_process:
            raise AppError("The app has not been started.")
        return self._reader_process
