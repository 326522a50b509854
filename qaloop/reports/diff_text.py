"""A comparison of two commits in plain text, for a terminal or an agent."""

import os
import shlex
from collections.abc import Iterator, Sequence

from qaloop.core.diffs import Comparison, SavedEntry
from qaloop.core.text import counted, one_line

MOST_LISTED = 10
INDENT = " " * 8


def diff_text(comparison: Comparison, with_steps: bool = False) -> str:
    paragraphs = [
        f"From {one_line(comparison.base)}\nto   {one_line(comparison.head)}",
        *("\n".join(_lines_of(each, with_steps)) for each in comparison.entries),
        *(
            f"{'unsure':<8}{one_line(title)}. {one_line(why, 300)}"
            for title, why in comparison.doubts.items()
        ),
        "\n".join([f"{comparison.sentence} {comparison.effort}", *remarks(comparison)]),
    ]
    return "\n\n".join(paragraphs)


def remarks(comparison: Comparison) -> list[str]:
    """What the comparison did not cover."""
    reach = comparison.reach
    lists = (("Never reached", reach.missed_ranges), ("Changed, and not measured", reach.unmeasured))
    return [*(f"{label}: {_some(items)}" for label, items in lists if items), *comparison.notes]


def where(entry: SavedEntry) -> str:
    others = len(set(entry.urls) - {entry.url})
    return f"{one_line(entry.url)} and {counted(others, 'more screen')}" if others else one_line(entry.url)


def _lines_of(entry: SavedEntry, with_steps: bool) -> Iterator[str]:
    yield f"{entry.kind:<8}{entry.title}"
    yield f"{INDENT}on {where(entry)}"
    if entry.kind != "change":  # A change's title says it.
        yield INDENT + one_line(entry.after if entry.kind == "bug" else entry.before, 300)
    yield from (f"{INDENT}also: {each}" for each in entry.also[:3])
    if len(entry.also) > 3:
        yield f"{INDENT}also: {len(entry.also) - 3} more"
    yield from (f"{INDENT}{number}. {step}" for number, step in enumerate(entry.steps, 1) if with_steps)
    yield f"{INDENT}qaloop replay {shlex.quote(os.path.relpath(entry.flow))}"


def _some(items: Sequence[str]) -> str:
    listed = ", ".join(one_line(each) for each in items[:MOST_LISTED])
    return f"{listed}, and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else listed
