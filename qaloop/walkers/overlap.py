"""Nothing is drawn over text or a control, unless it is a layer by design."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording, and_others, spoken
from qaloop.walkers.protocol import Walker


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    over = spoken(**worst.facts["over"])
    verb = "covers" if worst.facts["isCovered"] else "runs into"
    return Wording(
        title=f"The {over} {verb} the {worst}",
        expected="Each has its own space.",
        actual=f"The {over} is drawn on top of the {worst}." + and_others(suspects),
        severity="major" if worst.facts["isControl"] else "minor",
    )


walker = Walker("overlap", PageCheck(Path(__file__).with_suffix(".js"), _word))
