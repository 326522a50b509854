"""Controls that a screen reader has no words for."""

from collections.abc import Iterator

from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.widgets import CONTROLS
from qaloop.walkers.in_page import Suspect
from qaloop.walkers.trees.check import suspect
from qaloop.walkers.trees.parts import Part

NEAR = 30
"""In pixels."""


def unnamed(parts: list[Part]) -> Iterator[Suspect]:
    for at, part in enumerate(parts):
        role = part.node.role
        # Toolkits build one control from several, and name the outer one.
        is_inner = any(each.role in CONTROLS and each.name for each in part.above[-2:])
        shows_only = "readonly" in part.node.states or role == "listbox"
        if role in CONTROLS and not (part.words or is_inner or shows_only):
            around = (*reversed(parts[max(0, at - 3) : at]), *parts[at + 1 : at + 3])
            near = (each.words for each in around if _are_near(each.node.bounds, part.node.bounds))
            yield suspect(part, role, neighbour=next(filter(None, near), ""))


def _are_near(one: Bounds | None, other: Bounds | None) -> bool:
    """Without bounds, the order in the tree is all there is to go by."""
    if not (one and other):
        return True
    return bool(
        Bounds(one.x - NEAR, one.y - NEAR, one.width + 2 * NEAR, one.height + 2 * NEAR).shared_with(other)
    )
