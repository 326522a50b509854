"""A row of like items does not drop its last one alone onto a line of its own."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.wording import and_others, sentence


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    return Wording(
        title=sentence(f"{worst} drops alone onto a second line"),
        expected="The items stay in one row, or are laid out for more than one.",
        actual=f"The other {worst.facts['count']} are in one row above it." + and_others(suspects),
        severity="minor",
    )


walker = Walker(
    "stray-wrap",
    PageCheck(Path(__file__).with_suffix(".js"), _word),
    varies_with_theme=True,
    category="layout",
)
