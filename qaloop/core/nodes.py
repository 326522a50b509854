"""What a driver sees. Nothing here assumes a DOM."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

State = Literal["checked", "disabled", "expanded", "focused", "invalid", "pressed", "readonly", "selected"]


@dataclass(frozen=True, slots=True)
class Bounds:
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def shared_with(self, other: "Bounds") -> "Bounds | None":
        x, y = max(self.x, other.x), max(self.y, other.y)
        width, height = min(self.right, other.right) - x, min(self.bottom, other.bottom) - y
        return Bounds(x, y, width, height) if width > 0 and height > 0 else None


@dataclass(frozen=True, slots=True)
class Node:
    """One entry of the accessibility tree. Bare text has the role `text` and stands in `value`."""

    role: str
    name: str = ""
    value: str = ""
    ref: str | None = None
    url: str | None = None
    states: tuple[str, ...] = ()
    bounds: Bounds | None = None
    children: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class Element:
    """A match for a target. Two look-ups of one live element give the same `id`."""

    id: str
    text: str
    value: str | None
    visible: bool
    states: tuple[str, ...] = ()
    bounds: Bounds | None = None
    """Relative to the window."""
    name: str = ""
    cells: tuple[str, ...] = ()
    """A row's texts, one for each visible cell."""
