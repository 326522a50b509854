"""Every control has a name that a screen reader can say."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.core.text import counted, one_line
from qaloop.walkers.axe import AXE
from qaloop.walkers.in_page import PageCheck, Suspect, Wording
from qaloop.walkers.protocol import Walker
from qaloop.walkers.trees.check import TreeCheck
from qaloop.walkers.trees.names import unnamed
from qaloop.walkers.wording import and_others, sentence

MOST_NAMED = 8


def _word(suspects: Sequence[Suspect]) -> Wording:
    worst = suspects[0]
    labels = list(dict.fromkeys(one_line(each.facts.get("label", ""), 40) for each in suspects))
    if len(labels) > 1 and all(labels):
        return _untied(labels)
    return Wording(
        title=sentence(f"{worst} has no name for screen readers"),
        expected=f"The {worst.noun} has a label, or text, that says what it is for.",
        actual="It has no accessible name." + and_others(suspects),
        # With no words on it or beside it, someone who cannot see it has nothing to go by.
        severity="minor" if worst.text or worst.facts.get("label") else "major",
    )


def _untied(labels: Sequence[str]) -> Wording:
    others = counted(len(labels) - 1, "other field")
    quoted = ", ".join(f'"{each}"' for each in labels[:MOST_NAMED])
    more = " and more" if len(labels) > MOST_NAMED else ""
    return Wording(
        title=f'"{labels[0]}" and {others} are not tied to their labels, so screen readers cannot name them',
        expected="Each label names its field, by its for attribute or by holding it.",
        actual=f"The fields beside {quoted}{more} have no accessible name.",
        severity="minor",
    )


_check = PageCheck(Path(__file__).with_suffix(".js"), _word, AXE, needs_style=False)
walker = Walker(
    "unnamed-control",
    _check,
    varies_with_theme=True,
    on_tree=TreeCheck(unnamed, _word, ()),
    category="accessibility",
)
