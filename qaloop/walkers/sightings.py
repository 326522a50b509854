"""A fault together with where it shows, and the folding of faults that have one cause."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from qaloop.core.conditions import Condition, Theme
from qaloop.walkers.protocol import Fault
from qaloop.walkers.widths import NARROWEST, SHORT, WIDEST, Range, joined

NAMES = ("unnamed-control", "unnamed-image")
LAYOUT = ("unreachable", "overlap", "cut-off", "sideways-scroll", "spill", "stray-wrap", "sliver")
"""The walkers that may see one cause in different ways; the one that says most about the harm first."""
SAME_END = 10
"""Things that leave the window within this many pixels of each other are parts of one wide thing."""
PHONES = (360, 600)
"""A fault that starts below the first width and ends below the second is one on phones."""


@dataclass(frozen=True)
class Sighting:
    walker: str
    fault: Fault
    """As it was at the first of `conditions`. Its title says where it shows, unless that is everywhere."""
    conditions: tuple[Condition, ...]
    """Some at which it was seen, the most telling first."""
    widths: tuple[Range, ...]
    themes: tuple[Theme, ...]


def saying_where(sighting: Sighting, is_on_phones: bool = True) -> Sighting:
    where = (
        "in short windows" if sighting.conditions[0].height == SHORT else _at(sighting.widths, is_on_phones)
    )
    # A name is missing at any width. Such a range only says where the pointer happened to uncover it.
    is_chance = sighting.walker in NAMES and where.startswith("at ")
    phrases = [
        sighting.fault.title,
        "" if is_chance else where,
        "in the dark theme" if sighting.themes == ("dark",) else "",
    ]
    return replace(sighting, fault=replace(sighting.fault, title=" ".join(filter(None, phrases))))


def _at(widths: Sequence[Range], is_on_phones: bool) -> str:
    low, high = widths[0][0], widths[-1][1]
    if low <= NARROWEST:
        if high < PHONES[1] and is_on_phones:
            return "on small phones" if high < PHONES[0] else "on phones"
        if len(widths) == 1:
            return "" if high >= 1280 else "in narrow windows"
    if len(widths) > 1:
        return "at some widths"
    if high == WIDEST:
        return "in wide windows" if low > PHONES[1] else ""
    return f"at a width of {low} px" if low == high else f"at widths of {low}–{high} px"


def worth_telling(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Of layout faults that share an element and some widths, keeps the one that tells most."""
    layout = sorted(
        (each for each in sightings if each.walker in LAYOUT and not _is_by_design(each)), key=_rank
    )
    kept: list[Sighting] = []
    for sighting in layout:
        same = [other for other in kept if _share_a_cause(other, sighting)]
        # One that shows at far more widths is the cause, and the others are what it leads to.
        is_cause = all(_span(sighting) > 2 * _span(other) for other in same)
        winner, losers = (sighting, same) if is_cause else (same[0], [sighting])
        alike = [
            each for each in losers if (each.walker, each.fault.kind) == (winner.walker, winner.fault.kind)
        ]
        widths = joined([span for each in (winner, *alike) for span in each.widths])
        kept = [other for other in kept if other is not winner and other not in losers]
        kept.append(replace(winner, widths=widths))
    return [*kept, *(each for each in sightings if each.walker not in LAYOUT)]


def _is_by_design(sighting: Sighting) -> bool:
    """A row that wraps even in the widest window was never meant to fit on one line."""
    return sighting.walker == "stray-wrap" and sighting.widths[-1][1] == WIDEST


def _rank(sighting: Sighting) -> tuple[int, int]:
    return LAYOUT.index(sighting.walker), -_span(sighting)


def _span(sighting: Sighting) -> int:
    return sum(high - low + 1 for low, high in sighting.widths)


def _elements(sighting: Sighting) -> set[str]:
    return {culprit.id for culprit in sighting.fault.culprits} | sighting.fault.others


def _share_a_cause(first: Sighting, second: Sighting) -> bool:
    if second.walker == "sliver":
        return first.widths == second.widths
    if first.walker == second.walker == "sideways-scroll" and len(first.widths) == len(second.widths):
        ends = zip(chain(*first.widths), chain(*second.widths), strict=True)
        if all(abs(one - other) <= SAME_END for one, other in ends):
            return True
    is_one_box = bool(first.fault.others & second.fault.others)
    if first.walker == second.walker == "cut-off" and first.fault.kind == second.fault.kind and is_one_box:
        return True
    meet = any(a <= d + 1 and c <= b + 1 for a, b in first.widths for c, d in second.widths)
    return meet and bool(_elements(first) & _elements(second))
