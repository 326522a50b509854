"""Text and controls are whole: no box that hides its overflow cuts into them."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording, and_others
from qaloop.walkers.protocol import Walker


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    side, pixels = worst.facts["side"], worst.facts["pixels"]
    return Wording(
        title=f"The {worst} is cut off at the {side}",
        expected="All of it can be seen, or scrolled to.",
        actual=f"It runs {pixels} px past the {side} edge of a box that hides the rest and does not scroll."
        + and_others(suspects),
        severity="major" if worst.facts["isControl"] else "minor",
    )


walker = Walker("cut-off", PageCheck(Path(__file__).with_suffix(".js"), _word))
