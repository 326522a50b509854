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
