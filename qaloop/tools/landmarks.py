"""Navigation, headers and footers are told once. On later pages their first refs go on working."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from qaloop.tools.lines import Line

ROLES = ("banner", "navigation", "contentinfo", "complementary")
FEWEST_LINES = 3
"""A shorter one costs less than the line that would stand for it."""
AS_BEFORE = "as before, with the same refs"

Key = tuple[tuple[int, str, bool], ...]


class Landmarks:
    def __init__(self) -> None:
        self._told: dict[Key, list[str]] = {}
        """The refs that each had when the model read it."""
        self._current: dict[str, str] = {}

    def current(self, ref: str) -> str:
        """The ref that this one stands for on the present page."""
        return self._current.get(ref, ref)

    def folded(self, lines: Sequence[Line]) -> tuple[Line, ...]:
        """With one line for each that was told before. Call it for each state of the page that is read."""
        self._current, taken = {}, set()

        def fold(line: Line) -> Line:
            if line.role in ROLES and (key := _key(line)) in self._told and key not in taken:
                taken.add(key)  # A twin, such as a second pager, needs refs of its own.
                self._current |= zip(self._told[key], _refs(line), strict=True)
                return replace(line, ref=None, value=AS_BEFORE, children=())
            return replace(line, children=tuple(map(fold, line.children))) if line.children else line

        return tuple(map(fold, lines))

    def note_told(self, lines: Sequence[Line], text: str) -> None:
        """Only those count that `text` holds whole: a long page is cut."""
        told: dict[Key, list[str]] = {}
        for line in _landmarks(lines):
            if all(f"[ref={ref}]" in text for ref in _refs(line)) and _refs(line):
                told.setdefault(_key(line), _refs(line))
        self._told |= told


def _landmarks(lines: Sequence[Line]) -> Iterator[Line]:
    every = (each for line in lines for _, each in line.walk())
    return (each for each in every if each.role in ROLES and len(_key(each)) >= FEWEST_LINES)


def _key(line: Line) -> Key:
    return tuple(
        (depth, each.text(with_ref=False, with_focus=False), bool(each.ref)) for depth, each in line.walk()
    )


def _refs(line: Line) -> list[str]:
    return [each.ref for _, each in line.walk() if each.ref]
