"""Controls that a screen reader has no words for."""

from collections.abc import Iterator

from qaloop.drivers.trees.widgets import CONTROLS
from qaloop.walkers.in_page import Suspect
from qaloop.walkers.trees.check import suspect
from qaloop.walkers.trees.parts import Part


def unnamed(parts: list[Part]) -> Iterator[Suspect]:
    for at, part in enumerate(parts):
        role = part.node.role
        # Toolkits build one control from several, and name the outer one.
        is_inner = any(each.role in CONTROLS and each.name for each in part.above[-2:])
        shows_only = "readonly" in part.node.states or role == "listbox"
        if role in CONTROLS and not (part.words or is_inner or shows_only):
            near = (*reversed(parts[max(0, at - 3) : at]), *parts[at + 1 : at + 3])
            yield suspect(part, role, neighbour=next((each.words for each in near if each.words), ""))
