"""What changed on the screen, which is mostly far shorter than the screen."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from qaloop.core.text import one_line
from qaloop.tools.lines import Line, flattened

NOTHING = "Nothing changed on the page."
MAX_CHARACTERS = 3_000
MAX_GONE_CHARACTERS = 400
MAX_LINES_COMPARED = 1_000
"""Between the first difference and the last. Beyond it, lines are compared without regard to order."""

Placed = tuple[int, Line]


def changes_text(before: Sequence[Line], after: Sequence[Line]) -> str | None:
    """None where so much changed that a snapshot tells it better. The focus alone is no change."""
    earlier, now = flattened(before), flattened(after)
    gone, new = _difference(earlier, now)
    if not (gone or new):
        return NOTHING
    if {line.ref for _, line in earlier if line.ref}.isdisjoint(line.ref for _, line in now):
        return None  # Another page.
    changed_refs = {line.ref for _, line in new if line.ref}
    lost = [line.text(with_ref=False, with_focus=False) for _, line in gone if line.ref not in changed_refs]
    parts = ["New or changed:", *_indented(new)] if new else []
    if lost:
        listed = one_line("; ".join(lost), MAX_GONE_CHARACTERS)
        parts.append(f"Gone: {listed}" + (f" ({len(lost)} in all)" if listed.endswith("…") else ""))
    text = "\n".join(parts)
    return None if len(text) > MAX_CHARACTERS or len(new) == len(now) > 1 else text


def _difference(before: list[Placed], after: list[Placed]) -> tuple[list[Placed], list[Placed]]:
    old, new = ([line.text(with_focus=False) for _, line in side] for side in (before, after))
    start = next((at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
    start = min(len(old), len(new)) if start is None else start
    while min(len(old), len(new)) > start and old[-1] == new[-1]:
        old.pop(), new.pop()
    old, new, before, after = old[start:], new[start:], before[start : len(old)], after[start : len(new)]
    if max(len(old), len(new)) > MAX_LINES_COMPARED:
        return _without_order(old, new, before, after)
    edits = [
        edit for edit in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if edit[0] != "equal"
    ]
    gone = [each for _, first, end, _, _ in edits for each in before[first:end]]
    added = [each for _, _, _, first, end in edits for each in after[first:end]]
    is_reordered = {line.text() for _, line in gone if line.ref} & {line.text() for _, line in added}
    return (gone, after) if is_reordered else (gone, added)  # Only the whole stretch shows a new order.


def _without_order(
    old: list[str], new: list[str], before: list[Placed], after: list[Placed]
) -> tuple[list[Placed], list[Placed]]:
    kept = set(old) & set(new)
    if [text for text in old if text in kept] != [text for text in new if text in kept]:
        return before, after
    gone = [each for each, text in zip(before, old, strict=True) if text not in kept]
    return gone, [each for each, text in zip(after, new, strict=True) if text not in kept]


def _indented(placed: Sequence[Placed]) -> list[str]:
    """A line is set in only under another that is listed."""
    depths: dict[int, int] = {}
    for _, line in placed:
        depths |= {id(child): depths.get(id(line), 0) + 1 for child in line.children}
    return [f"{'  ' * depths.get(id(line), 0)}- {line.text()}" for _, line in placed]
