"""Controls and texts of one layer that lie across each other."""

from collections.abc import Iterator

from qaloop.core.nodes import Bounds
from qaloop.walkers.in_page import Suspect
from qaloop.walkers.trees.check import suspect
from qaloop.walkers.trees.parts import Part

LEAST_PIXELS = 6
"""Each way. Bounds include padding, and neighbours share their borders."""
LEAST_SHARE = 0.15
"""Of the smaller one."""
ALIKE = 0.6
"""Two controls of which one fills this much of the other are stacked, not nested."""


def overlapping(parts: list[Part]) -> Iterator[Suspect]:
    boxed = [(each, box) for each in parts if (box := each.shown)]
    for at, (under, below) in enumerate(boxed):
        for over, above in boxed[at + 1 :]:
            shared = below.shared_with(above)
            if shared and under.layer is over.layer and _collide(under, below, over, above, shared):
                yield suspect(
                    under,
                    "overlap",
                    template=_meeting_of(under, over),
                    others=[over],
                    over={"noun": over.noun, "text": over.words},
                    verb="overlaps",
                )


def _collide(under: Part, below: Bounds, over: Part, above: Bounds, shared: Bounds) -> bool:
    smaller, larger = sorted((_area(below), _area(above)))
    if min(shared.width, shared.height) < LEAST_PIXELS or _area(shared) < LEAST_SHARE * smaller:
        return False
    if any(each is under.node for each in over.above) or (under.words == over.words and below == above):
        return False
    # What lies wholly within a control is its label, its icon or its own small button.
    is_nested = _area(shared) > 0.9 * smaller and (under.is_control or over.is_control)
    are_stacked = under.is_control and over.is_control and smaller > ALIKE * larger
    return not is_nested or (are_stacked and bool(under.words and over.words) and under.words != over.words)


def _meeting_of(under: Part, over: Part) -> str:
    """Where the two belong to different panels, or to one bar, all that collides there is one fault."""
    ways = [(*each.above, each.node) for each in (under, over)]
    fork = next(at for at, (one, other) in enumerate(zip(*ways, strict=False)) if one is not other)
    panel = next((way[fork] for way in reversed(ways) if len(way) > fork + 1 and way[fork].name), None)
    if panel:
        return f"{panel.role} {panel.name}"
    if fork > 1:
        return Part(ways[0][fork - 1], ways[0][: fork - 1]).template
    return f"{under.template} under {over.template}"


def _area(box: Bounds) -> float:
    return box.width * box.height
