"""Every control, and every line of text, can be brought into view and clicked."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.trees.check import TreeCheck
from qaloop.walkers.trees.edges import out_of_view
from qaloop.walkers.wording import and_others, sentence, spoken


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    if worst.kind == "behind-a-bar":
        noun, text = worst.facts["cover"]["noun"], worst.facts["cover"]["text"]
        cover = spoken(noun, text) if text else f"the {noun}"
        title, actual = (
            f"is hidden behind {cover}",
            f"However the page is scrolled, {cover} lies on top of it.",
        )
    elif worst.kind == "out-of-view":
        title = "is out of view and cannot be scrolled to"
        actual = f"It lies past the {worst.facts['side']} edge of a box that does not scroll."
    else:
        title, actual = "cannot be clicked", "An invisible layer lies on top of it and takes the clicks."
    return Wording(
        title=sentence(f"{worst} {title}"),
        expected="It can be seen and used, after scrolling if need be.",
        actual=actual + and_others(suspects),
        severity="major" if worst.facts["isControl"] else "minor",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word)
walker = Walker(
    "unreachable",
    _check,
    varies_with_theme=True,
    on_tree=TreeCheck(out_of_view, _word, measures_the_window=True),
    category="layout",
)
