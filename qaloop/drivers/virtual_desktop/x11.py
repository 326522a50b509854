"""A virtual desktop on Xvfb."""

import re
import struct
from collections.abc import Sequence
from io import BytesIO
from typing import Any

from PIL import Image

from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.drivers.trees.inputs import Button, Input, Key, Move, Text, Wheel
from qaloop.drivers.virtual_desktop.display import keysym, notches
from qaloop.drivers.virtual_desktop.session import DesktopSession

SCREEN = (1920, 1200)
BUTTONS = {"left": "1", "right": "3"}
BETWEEN_INPUTS = ("sleep", "0.015")
XWD_COLOUR_BYTES = 12
ACTIVE_WINDOW = "%1"
"""To xdotool, what its last command found."""


class X11:
    def __init__(self, session: DesktopSession) -> None:
        self._session = session
        self._size = SCREEN
        self._main_window: str | None = None
        """The one that was active at the app's start. Later, that may be a dialog."""
        self._filmed: Image.Image | None = None

    async def start(self, condition: Condition) -> None:
        session = self._session
        server = session.start(
            "Xvfb",
            *("-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", str(session.folder)),
            *("-screen", "0", "{}x{}x24".format(*SCREEN)),
            *("-extension", "Composite"),  # With it, egui's own screenshots are black.
        )

        async def has_a_number() -> bool:
            if number := re.search(r"^\d+$", server.last_output(), re.MULTILINE):
                session.variables |= {"DISPLAY": f":{number[0]}", "GDK_BACKEND": "x11"}
            return bool(number)

        await session.wait_until(has_a_number, "Xvfb", server)
        manager = session.start("openbox", "--sm-disable", "--config-file", session.copy_in("openbox.xml"))
        await session.wait_until(lambda: session.ask("xdotool", "get_num_desktops"), "openbox", manager)
        await self.send([Move(SCREEN[0] - 1, SCREEN[1] - 1)])

    def supports(self, condition: Condition) -> bool:
        return True

    def forget_app(self) -> None:
        self._main_window = None

    async def fit(self, width: int, height: int) -> tuple[int, int]:
        size = (str(min(width, SCREEN[0])), str(min(height, SCREEN[1])))
        for window in filter(None, (self._main_window, ACTIVE_WINDOW)):  # A splash screen goes away.
            reply = await self._session.ask(
                *("xdotool", *["getactivewindow"] * (window == ACTIVE_WINDOW)),
                *("windowsize", window, *size, "sleep", "0.05", "getwindowgeometry", window),
            )
            if found := re.search(r"Window (\d+).*Geometry: (\d+)x(\d+)", reply or "", re.DOTALL):
                self._main_window, self._size = found[1], (int(found[2]), int(found[3]))
                return self._size
        raise AppError("The app has no window to resize.")

    async def send(self, inputs: Sequence[Input]) -> None:
        await self._session.run(
            "xdotool", *(word for each in inputs for word in (*_command(each), *BETWEEN_INPUTS))
        )

    async def picture(self) -> bytes:
        return _encoded(self._screen(), "PNG", compress_level=3)

    async def frame(self) -> bytes | None:
        earlier, self._filmed = self._filmed, self._screen()
        return None if self._filmed == earlier else _encoded(self._filmed, "JPEG", quality=80)

    def stop_filming(self) -> None:
        self._filmed = None

    def end(self) -> None:
        pass

    def _screen(self) -> Image.Image:
        """The window's part, from the file in which Xvfb keeps its screen in the format of xwd."""
        with (self._session.folder / "Xvfb_screen0").open("rb") as dump:
            header = struct.unpack(">20I", dump.read(80))
            dump.seek(header[0] + header[19] * XWD_COLOUR_BYTES)
            bytes_a_line = header[12]
            pixels = dump.read(bytes_a_line * self._size[1])
        return Image.frombytes("RGB", self._size, pixels, "raw", "BGRX", bytes_a_line)


def _encoded(screen: Image.Image, kind: str, **options: Any) -> bytes:
    packed = BytesIO()
    screen.save(packed, kind, **options)
    return packed.getvalue()


def _command(given: Input) -> list[str]:
    match given:
        case Move(x, y):
            return ["mousemove", str(max(0, round(x))), str(max(0, round(y)))]
        case Button(which, is_down):
            return ["mousedown" if is_down else "mouseup", BUTTONS[which]]
        case Key(name, is_down):
            return ["keydown" if is_down else "keyup", hex(keysym(name))]
        case Text(text):
            return ["key", *(hex(keysym(letter)) for letter in text)]
        case Wheel(dx, dy):
            turns = (("5" if dy > 0 else "4", notches(dy)), ("7" if dx > 0 else "6", notches(dx)))
            return [
                word
                for button, count in turns
                if count
                for word in ("click", "--repeat", str(abs(count)), "--delay", "5", button)
            ]
