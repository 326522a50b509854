"""Text stands out from its background as much as WCAG AA asks."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.axe import AXE
from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.wording import and_others, sentence

HARD_FOR_ANYONE = 3.0
"""The least contrast that WCAG allows even for large text."""
UNREADABLE = 1.5
"""Below this, text is as good as missing. Above it, it costs an effort and blocks nothing."""


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    facts = worst.facts
    is_hard = facts["ratio"] < HARD_FOR_ANYONE
    harm = "is hard to read against" if is_hard else "has too little contrast with"
    return Wording(
        title=sentence(f"{worst} {harm} its background"),
        expected=f"A contrast of at least {facts['needed']}:1.",
        actual=f"{facts['colour']} on {facts['background']} has a contrast of {facts['ratio']}:1."
        + and_others(suspects),
        severity="major" if facts["ratio"] < UNREADABLE else "minor",
    )


walker = Walker(
    "contrast",
    PageCheck(Path(__file__).with_suffix(".js"), _word, AXE),
    varies_with_theme=True,
    category="accessibility",
)
