"""The screen as text of a bounded size. Whatever is left out says how to reach it."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from qaloop.core.errors import ActionError
from qaloop.core.nodes import Node
from qaloop.tools.lines import Line, flattened, lines_of

MAX_CHARACTERS = 8_000
ROOMY_CHARACTERS = 4_000
"""A snapshot of up to this size is not folded."""
KEPT_OF_A_RUN = (20, 10, 5, 3)
"""How many of a run of like items are shown: the first of these with which the snapshot fits."""
LONGEST_ITEM = 8
"""In lines, of an item that repeats."""
LONGEST_LINE = 2_000
CONTROLS_OF_A_TEXT = 3

Numbered = tuple[int, str]
"""A line of text, and its offset in the unfolded snapshot."""


def snapshot_text(lines: Sequence[Line]) -> str:
    sizes = _sizes(lines)
    if sum(sizes[id(line)] for line in lines) * len("- text: x") < ROOMY_CHARACTERS:
        whole = _unfolded(lines)
        if _length(whole) <= ROOMY_CHARACTERS:
            return _page(whole, 0)
    for kept in KEPT_OF_A_RUN:
        folded = list(_folded(lines, kept, sizes))
        if _length(folded) <= MAX_CHARACTERS * 3 // 4:
            break
    return _page(folded, 0)


def from_offset(lines: Sequence[Line], offset: int) -> str:
    return _page(_unfolded(lines), offset)


def close_up(tree: Node, ref: str, offset: int) -> str:
    """All that one element holds, with nothing cut short."""
    if not (node := next((each for each in tree.walk() if each.ref == ref), None)):
        raise ActionError(f"The element {ref} is no longer on the page. Take a new snapshot.")
    texts = [part for _, text in _unfolded(lines_of([node], is_whole=True)) for part in _wrapped(text)]
    return _page(list(enumerate(texts)), offset, f"ref={ref} ")


def matching(tree: Node, text: str, offset: int) -> str:
    """Each line that holds the text, in the row or item that it belongs to."""
    wanted = text.casefold()

    def holds(node: Node) -> bool:
        return wanted in node.name.casefold() or wanted in node.value.casefold()

    def items(nodes: Sequence[Node]) -> Iterator[Node]:
        left = 0  # The controls after a text are likely its own, where no row holds them together.
        for node in nodes:
            is_item = node.role in ("row", "listitem", "combobox")
            if holds(node) or (is_item and any(map(holds, node.walk()))):
                left = CONTROLS_OF_A_TEXT * (node.role == "text")
                yield node
            elif left and node.role != "text" and not node.children:
                left -= 1
                yield node
            else:
                left = 0
                yield from items(node.children)

    found = lines_of(list(items(tree.children)))
    return _page(_unfolded(found), offset, "the same find and ") if found else f'Nothing holds "{text}".'


def _unfolded(lines: Sequence[Line]) -> list[Numbered]:
    return list(enumerate(f"{'  ' * depth}- {line.text()}" for depth, line in flattened(lines)))


def _folded(
    lines: Sequence[Line], kept: int, sizes: dict[int, int], offset: int = 0, depth: int = 0
) -> Iterator[Numbered]:
    roles = [line.role for line in lines]
    hidden, what = range(0), ""
    for place, line in enumerate(lines):
        if place >= hidden.stop:
            period, repeats = _repetition(roles, place)
            if repeats > kept + 3:
                hidden = range(place + kept * period, place + (repeats - 1) * period)
                what = f"{repeats - kept - 1} more {' + '.join(roles[place : place + period])}"
        if place not in hidden:
            yield offset, f"{'  ' * depth}- {line.text()}"
            yield from _folded(line.children, kept, sizes, offset + 1, depth + 1)
        elif place == hidden.start:
            yield offset, f"{'  ' * depth}… {what} (ui_snapshot offset={offset}, or find)"
        offset += sizes[id(line)]


def _repetition(roles: Sequence[str], start: int) -> tuple[int, int]:
    """The length of the pattern that runs furthest from `start`, and how often it comes.

    An item made of plain boxes has no line of its own: it is a few lines, such as a text and a button.
    """

    def reach(period: int) -> int:
        ends = (at for at in range(start + period, len(roles)) if roles[at] != roles[at - period])
        return next(ends, len(roles)) - start

    period = max(range(1, LONGEST_ITEM + 1), key=lambda each: (reach(each) - each, -each))
    return period, reach(period) // period


def _sizes(lines: Sequence[Line], known: dict[int, int] | None = None) -> dict[int, int]:
    """How many lines each line is, with all under it."""
    known = {} if known is None else known
    for line in lines:
        _sizes(line.children, known)
        known[id(line)] = 1 + sum(known[id(child)] for child in line.children)
    return known


def _page(numbered: Sequence[Numbered], start: int, arguments: str = "") -> str:
    shown, room = [], MAX_CHARACTERS
    for offset, text in numbered[start:]:
        line = text if len(text) <= LONGEST_LINE else text[:LONGEST_LINE] + "…"
        if (room := room - len(line) - 1) < 0:
            shown.append(f"… the page goes on (ui_snapshot {arguments}offset={offset})")
            break
        shown.append(line)
    return "\n".join(shown) or ("(There is no more.)" if start else "(The page is empty.)")


def _wrapped(text: str) -> Iterable[str]:
    return wrap(text, LONGEST_LINE) if len(text) > LONGEST_LINE else [text]


def _length(numbered: Sequence[Numbered]) -> int:
    return sum(len(text) + 1 for _, text in numbered)
