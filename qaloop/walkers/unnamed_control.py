"""Every control has a name that a screen reader can say."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.axe import AXE
from qaloop.walkers.in_page import PageCheck, Suspect, Wording, and_others
from qaloop.walkers.protocol import Walker


def _word(suspects: Sequence[Suspect]) -> Wording:
    noun = suspects[0].noun
    return Wording(
        title=f"A screen reader has no name for a {noun}",
        expected=f"The {noun} has a label, or text, that says what it is for.",
        actual="It has no accessible name." + and_others(suspects),
        severity="major",
    )


walker = Walker("unnamed-control", PageCheck(Path(__file__).with_suffix(".js"), _word, AXE))
