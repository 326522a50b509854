"""What one commit showed after one move, as a flat list of lines.

A line is something that a person can read or use. How the page nests them is left out, since a refactoring
may change that.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from qaloop.core.findings import Finding
from qaloop.core.nodes import Bounds, Element, Node
from qaloop.core.sequences import Steps
from qaloop.core.signals import Signal
from qaloop.core.steps import Action, Back, ChangeCondition, Goto, Reload
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.screens.spots import DIALOGS, FIELDS, FRAME, ITEMS, PRESSED, TOGGLES
from qaloop.screens.view import View

LOOKS = Path(__file__).with_name("looks.js")
CONTROLS = FIELDS | TOGGLES | PRESSED
OWN_ROLES = CONTROLS | {"heading", "img", "progressbar", "meter"}
"""Any other node counts as the text that it shows."""
AREAS = FRAME | DIALOGS | {"table", "list", "menu", "combobox", "listbox"}
STATES = frozenset({"checked", "disabled", "expanded", "invalid", "pressed", "readonly", "selected"})
SKIPPED = "skipped by Tab"
"""A state that no tree shows."""
OF_THE_PAGE = ("address", "status", "title", "dialog", "download")
"""The roles of the lines that stand for no element."""
MOST_STYLED = 600
MOST_OF_A_FILE = 50
"""Lines of a downloaded text."""
LARGEST_FILE = 1_000_000

Looks = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Line:
    role: str
    text: str
    area: str = ""
    """The landmarks, dialogs and lists that hold it."""
    slot: str = ""
    """Its place in that area. The same column of each row has the same."""
    is_in_row: bool = False
    value: str = ""
    url: str = ""
    states: tuple[str, ...] = ()
    looks: Looks = ()
    ref: str | None = None
    bounds: Bounds | None = None
    is_masked: bool = False
    """The screen shows more than `text` and `value`, such as the sandbox's folder."""

    @property
    def key(self) -> tuple[str, str]:
        return self.role, self.text

    @property
    def is_control(self) -> bool:
        return self.role in CONTROLS

    def __str__(self) -> str:
        return f'{self.role} "{one_line(self.text, 80)}"' if self.text else f"{self.role} with no name"


@dataclass
class Moment:
    steps: Steps
    """All since the clean start."""
    actions: tuple[Action, ...]
    """Those since the moment before. A rule makes several at once."""
    aim: Element | None = None
    """What the action was made on."""
    url: str = ""
    place: str = ""
    structure: str = ""
    status: int = 0
    """Of an error page."""
    lines: tuple[Line, ...] = ()
    """Empty if the app hung or died."""
    faults: list[Finding] = field(default_factory=list)
    """Those that the quick walkers saw for the first time since the clean start."""
    can_be_opened: bool = False
    """Whether opening its address brings this page, on another copy of the app too."""
    has_written: bool = False
    png: bytes | None = None

    @property
    def only_opens(self) -> bool:
        """Whether it shows a page as it loads, rather than the effect of using one."""
        return isinstance(self.actions[-1], Goto | Reload | Back | ChangeCondition)


async def read_lines(
    driver: Driver, view: View, status: int, signals: Sequence[Signal], portable: Callable[[str], str]
) -> tuple[Line, ...]:
    """`portable` takes out of a text what belongs to one sandbox or commit, such as its port."""
    shown = list(_lines_in(view.tree, "", None, None, Counter()))
    refs = list(dict.fromkeys(line.ref for line in shown if line.ref))[:MOST_STYLED]
    frames = await driver.evaluate(LOOKS, refs) if isinstance(driver, Scriptable) else []
    seen = {ref: each for frame in frames for ref, each in (frame or {}).items()}
    page = [("address", view.url), ("status", str(status or 200)), ("title", view.tree.name)]
    lines = [Line(role, text, slot=role) for role, text in (*page, *_events(signals))]
    lines += [_with_looks(line, **seen[line.ref]) if line.ref in seen else line for line in shown]
    return tuple(_made_portable(line, portable) for line in lines)


def _made_portable(line: Line, portable: Callable[[str], str]) -> Line:
    text, value = portable(line.text), portable(line.value)
    is_masked = line.role not in OF_THE_PAGE and (text, value) != (line.text, line.value)
    return replace(line, text=text, value=value, url=portable(line.url), is_masked=is_masked)


def _with_looks(line: Line, styles: list[list[str]], is_skipped: bool) -> Line:
    states = (*line.states, SKIPPED) if is_skipped and line.is_control else line.states
    return replace(line, looks=tuple((name, value) for name, value in styles), states=states)


def _lines_in(
    parent: Node, area: str, column: int | None, ref: str | None, counts: Counter[str]
) -> Iterator[Line]:
    for place, node in enumerate(parent.children):
        own_column = place if parent.role in ITEMS and FRAME.isdisjoint(area.split("/")) else column
        if node.role in ITEMS and not node.children and FRAME.isdisjoint(area.split("/")):
            own_column = 0
        is_itself = node.role in OWN_ROLES
        inner = f"{area}/{node.role}" if node.role in AREAS else area
        where = area if is_itself else inner
        role = node.role if is_itself else "text"
        text = node.name if role in FIELDS else node.name or node.value
        for each in [text] if is_itself else filter(None, dict.fromkeys([node.name, node.value])):
            counts[f"{where}|{role}"] += own_column is None
            number = counts[f"{where}|{role}"] if own_column is None else f"column {own_column}"
            yield Line(
                role,
                each,
                where,
                f"{where}|{role}|{number}",
                is_in_row=own_column is not None,
                value=node.value if is_itself and node.value != each else "",
                url=node.url or "",
                states=tuple(sorted(STATES.intersection(node.states))),
                ref=node.ref or ref,
                bounds=node.bounds,
            )
        yield from _lines_in(node, inner, own_column, node.ref or ref, counts)


def _events(signals: Sequence[Signal]) -> Iterator[tuple[str, str]]:
    for signal in signals:
        if signal.kind in ("dialog", "download"):
            yield signal.kind, signal.text
        if signal.file:
            with suppress(OSError, UnicodeDecodeError):  # Only a text is compared.
                if signal.file.stat().st_size <= LARGEST_FILE:
                    texts = signal.file.read_text(encoding="utf-8").splitlines()[:MOST_OF_A_FILE]
                    yield from (("download", one_line(text, 500)) for text in texts)
