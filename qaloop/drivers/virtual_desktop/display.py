"""What a virtual desktop's screen can do on X11 and on Wayland alike, and the key codes that both use."""

from collections.abc import Sequence
from typing import Protocol

from qaloop.core.conditions import Condition
from qaloop.core.errors import NotActionable
from qaloop.drivers.trees.inputs import Input

PIXELS_A_NOTCH = 50
"""About what toolkits scroll for one notch of the wheel."""

KEYSYMS = {
    "Backspace": 0xFF08,
    "Tab": 0xFF09,
    "Enter": 0xFF0D,
    "Escape": 0xFF1B,
    "Home": 0xFF50,
    "ArrowLeft": 0xFF51,
    "ArrowUp": 0xFF52,
    "ArrowRight": 0xFF53,
    "ArrowDown": 0xFF54,
    "PageUp": 0xFF55,
    "PageDown": 0xFF56,
    "End": 0xFF57,
    "Insert": 0xFF63,
    "Shift": 0xFFE1,
    "Control": 0xFFE3,
    "Alt": 0xFFE9,
    "Meta": 0xFFEB,
    "Delete": 0xFFFF,
    "Space": 0x20,
    "\n": 0xFF0D,
    "\t": 0xFF09,
} | {f"F{number}": 0xFFBD + number for number in range(1, 13)}
BEYOND_LATIN_1 = 0x0100_0000


class Display(Protocol):
    async def start(self, condition: Condition) -> None: ...

    def supports(self, condition: Condition) -> bool:
        """Whether an app can be opened on it at that size."""
        ...

    def forget_app(self) -> None:
        """Called when the app is about to start again."""
        ...

    async def fit(self, width: int, height: int) -> tuple[int, int]:
        """Gives the app's main window that size, or the nearest that the app allows, and says which."""
        ...

    async def send(self, inputs: Sequence[Input]) -> None: ...

    async def picture(self) -> bytes: ...

    async def frame(self) -> bytes | None:
        """A JPEG of the screen, cheap enough for a film. None if there is no new one."""
        ...

    def stop_filming(self) -> None: ...

    def end(self) -> None: ...


def notches(pixels: float) -> int:
    return round(pixels / PIXELS_A_NOTCH) or (pixels > 0) - (pixels < 0)


def keysym(key: str) -> int:
    if key in KEYSYMS:
        return KEYSYMS[key]
    if len(key) != 1:
        raise NotActionable(f'there is no key "{key}".')
    return ord(key) + BEYOND_LATIN_1 * (ord(key) > 0xFF)
