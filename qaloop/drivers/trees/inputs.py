"""Gestures as the events of a pointer and a keyboard."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from qaloop.core import steps
from qaloop.drivers.trees.surface import Located, Surface

DRAG_MOVES = 10
"""Toolkits wait for a few moves before they believe a drag, and a brush draws between them."""


@dataclass(frozen=True)
class Move:
    x: float
    y: float


@dataclass(frozen=True)
class Button:
    which: Literal["left", "right"]
    is_down: bool


@dataclass(frozen=True)
class Key:
    name: str
    """In its W3C spelling."""
    is_down: bool


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Wheel:
    dx: float
    dy: float


Input = Move | Button | Key | Text | Wheel


def chord(key: str) -> list[Input]:
    *held, last = re.split(r"(?<=.)\+(?=.)", key)
    return _holding(held, [Key(last, True), Key(last, False)])


def _holding(keys: Sequence[str], inputs: list[Input]) -> list[Input]:
    return [*(Key(each, True) for each in keys), *inputs, *(Key(each, False) for each in reversed(keys))]


class InputSurface(Surface):
    """A surface that does every gesture by sending pointer and key events."""

    @abstractmethod
    async def send(self, inputs: Sequence[Input]) -> None: ...

    async def focus(self, located: Located) -> None:
        if "focused" not in located.widget.states:
            await self.send([Move(*located.point), Button("left", True), Button("left", False)])

    async def click(self, located: Located, how: steps.Pointing) -> None:
        which: Literal["left", "right"] = "right" if isinstance(how, steps.RightClick) else "left"
        presses = [Button(which, True), Button(which, False)] * (1 + isinstance(how, steps.DoubleClick))
        await self.send(_holding(how.modifiers, [Move(*located.point), *presses]))

    async def type(self, located: Located, text: str) -> None:
        await self.focus(located)
        await self.send([*chord("Control+a"), *([Text(text)] if text else chord("Backspace"))])

    async def press(self, key: str, located: Located | None) -> None:
        if located:
            await self.focus(located)
        await self.send(chord(key))

    async def hover(self, located: Located, how: steps.Hover) -> None:
        await self.send(_holding(how.modifiers, [Move(*located.point)]))

    async def drag(self, located: Located, to: Located | None, dx: int, dy: int) -> None:
        (x, y), (to_x, to_y) = located.point, (to or located).point
        shares = (step / DRAG_MOVES for step in range(1, DRAG_MOVES + 1))
        way = (Move(x + (to_x + dx - x) * share, y + (to_y + dy - y) * share) for share in shares)
        await self.send([Move(x, y), Button("left", True), *way, Button("left", False)])

    async def scroll(self, over: Located, dx: float, dy: float) -> None:
        await self.send([Move(*over.point), Wheel(dx, dy)])
