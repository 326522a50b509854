"""Saves values, and sees what comes back: in the record's form, and on the pages that show it."""

import html
import re
from dataclasses import dataclass
from datetime import date
from typing import Literal
from urllib.parse import unquote, unquote_plus

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import Entries
from qaloop.rules.data.probe import Page, Steps
from qaloop.screens.records.forms import Field, RecordForm, Value

Garbling = Literal["escaped", "garbled", "cut off", "taken for markup", "stripped"]
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"")
_MISREAD = re.compile("[?\ufffdãâæ]")
"""What becomes of letters that are read in the wrong encoding."""


@dataclass(frozen=True)
class RoundTrip:
    entries: Entries
    """Those that the app accepted."""
    form: RecordForm | None
    pages: dict[Steps, Page]
    """By the way to each."""
    labels: frozenset[str]
    """What those pages call the record's properties."""

    def back(self, field: Field) -> Value | None:
        return self.form.value_of(field) if self.form else None

    def shows(self, text: str) -> bool:
        return any(page.shows(text) for page in self.pages.values())

    def is_property(self, field: Field) -> bool:
        """Whether the app shows that it belongs to the record, unlike a box such as "Notify the team"."""
        return bool(field.label) and _label(field.label) in self.labels


async def round_trip(editor: Editor, entries: Entries, condition: Condition = DESKTOP) -> RoundTrip | None:
    """None if the app accepts none of it."""
    if (saved := await editor.save_most(entries, condition)) is None:
        return None
    probe, pages, labels = editor.probe, {}, set[str]()
    for way in editor.ways.showing:
        if await editor.follow(way, saved, condition):
            pages[way] = page = await probe.look()
            has_the_form = editor.form.among(await probe.forms())
            headings = [spot.name for spot in page.spots if spot.node.role == "columnheader"]
            labels |= set(map(_label, headings if has_the_form else page.texts))
    return RoundTrip(saved, await editor.reopened(saved, condition), pages, frozenset(labels))


def garbling(entered: str, seen: str) -> Garbling | None:
    """How a text has suffered, if `seen` does not hold it. Case, spacing and curly quotes do not count."""
    wanted = _folded(entered)
    if wanted in _folded(seen):
        return None
    decodings = (
        html.unescape(html.unescape(seen)),
        seen.replace("\\", ""),
        unquote(seen),
        unquote_plus(seen),
    )
    if any(wanted in _folded(each) for each in decodings):
        return "escaped"
    if "<" in entered:
        return "taken for markup"
    if set(_MISREAD.findall(_folded(seen))) - set(wanted):
        return "garbled"
    return "cut off" if wanted.startswith(_folded(seen)) else "stripped"


def is_a_day_off(entered: Value, back: Value | None) -> bool:
    try:
        return abs((date.fromisoformat(str(entered)) - date.fromisoformat(str(back))).days) == 1
    except ValueError:
        return False


def _folded(text: str) -> str:
    return " ".join(text.translate(_TYPOGRAPHY).casefold().split())


def _label(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.partition(":")[0].casefold()))
