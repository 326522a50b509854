"""What a bubble's screen can do, on X11 and on Wayland alike."""

from collections.abc import Sequence
from typing import Protocol

from qaloop.core.conditions import Condition
from qaloop.drivers.trees.inputs import Input

PIXELS_A_NOTCH = 50
"""About what toolkits scroll for one notch of the wheel."""


class Display(Protocol):
    async def start(self, condition: Condition) -> None: ...

    def suits(self, condition: Condition) -> bool:
        """Whether an app can be opened on it at that size."""
        ...

    def forget_app(self) -> None:
        """It is about to start again."""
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
