"""Every control has a name that a screen reader can say."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.axe import AXE
from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.trees.check import TreeCheck
from qaloop.walkers.trees.names import unnamed
from qaloop.walkers.wording import and_others, sentence


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    return Wording(
        title=sentence(f"{worst} has no name for screen readers"),
        expected=f"The {worst.noun} has a label, or text, that says what it is for.",
        actual="It has no accessible name." + and_others(suspects),
        severity="major",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word, AXE, needs_style=False)
walker = Walker(
    "unnamed-control",
    _check,
    varies_with_theme=True,
    on_tree=TreeCheck(unnamed, _word, ()),
    category="accessibility",
)
