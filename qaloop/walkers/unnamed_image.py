"""Every picture has a text alternative, or says that it is decoration."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.axe import AXE
from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.wording import and_others, sentence


def _word(suspects: Sequence[Suspect]) -> Wording:
    return Wording(
        title=sentence(f"{suspects[0]} has no description for screen readers"),
        expected="The image has a text alternative, or an empty one if it is decoration.",
        actual="With no alternative, a screen reader says its file name or nothing." + and_others(suspects),
        severity="minor",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word, AXE, needs_style=False)
walker = Walker("unnamed-image", _check, varies_with_theme=True, category="accessibility")
