"""Text and controls are whole: no edge that cannot be scrolled past cuts into them."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.trees.check import TreeCheck
from qaloop.walkers.trees.edges import cut_off
from qaloop.walkers.wording import and_others, sentence


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    side, pixels = worst.facts["side"], worst.facts["pixels"]
    box = "the window" if worst.facts["isAtWindow"] else "its box"
    return Wording(
        title=sentence(f"{worst} is cut off at the {side}"),
        expected="All of it can be seen, or scrolled to.",
        actual=f"It runs {pixels} px past the {side} edge of {box}, where no scrolling reaches."
        + and_others(suspects),
        severity="major" if worst.facts["isControl"] else "minor",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word)
walker = Walker(
    "cut-off",
    _check,
    varies_with_theme=True,
    on_tree=TreeCheck(cut_off, _word, measures_the_window=True),
    category="layout",
)
