"""Nothing is drawn over text or a control, unless it is a layer by design."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.trees.check import TreeCheck
from qaloop.walkers.trees.overlaps import overlapping
from qaloop.walkers.wording import and_others, sentence, spoken


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    over = spoken(worst.facts["over"]["noun"], worst.facts["over"]["text"])
    return Wording(
        title=sentence(f"{over} {worst.facts['verb']} {worst}"),
        expected="Each has its own space.",
        actual=sentence(f"{over} is drawn on top of {worst}.") + and_others(suspects),
        severity="major" if worst.facts["isControl"] else "minor",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word)
walker = Walker(
    "overlap", _check, varies_with_theme=True, on_tree=TreeCheck(overlapping, _word), category="layout"
)
