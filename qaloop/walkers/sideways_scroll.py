"""The page fits the width of the window."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.wording import and_others, sentence


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    side, pixels = worst.facts["side"], worst.facts["pixels"]
    actual = f"It ends {pixels} px past the {side} edge of the window."
    if worst.kind == "under-the-scroll-bar":
        actual = "It is as wide as the window and its scroll bar together, as 100vw is."
    return Wording(
        title=sentence(f"{worst} runs past the edge and makes the page scroll sideways"),
        expected="The page fits the window. Anything wider scrolls in a box of its own.",
        actual=actual + and_others(suspects),
        severity="major" if any(suspect.facts["isControl"] for suspect in suspects) else "minor",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word)
walker = Walker("sideways-scroll", _check, varies_with_theme=True, category="layout")
