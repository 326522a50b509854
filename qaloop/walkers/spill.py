"""Text and controls stay inside the box that is drawn around them."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.wording import and_others, sentence


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    frame = f"the {worst.facts['frame']}" if worst.facts["frame"] else "its box"
    return Wording(
        title=sentence(f"{worst} sticks out of {frame}"),
        expected=f"It stays inside {frame}.",
        actual=f"It ends {worst.facts['pixels']} px past the {worst.facts['side']} edge."
        + and_others(suspects),
        severity="minor",
    )


walker = Walker(
    "spill", PageCheck(Path(__file__).with_suffix(".js"), _word), varies_with_theme=True, category="layout"
)
