"""The controls of a screen, with the copies of each counted once."""

import re
from collections import Counter
from dataclasses import dataclass

from qaloop.core.nodes import Node
from qaloop.core.text import one_line
from qaloop.screens.spots import FIELDS, TOGGLES, Spot
from qaloop.screens.view import View
from qaloop.screens.words import masked

MOST_IN_ROWS = 8
MOST_TOGGLES = 4
MOST_WITH_ONE_VERB = 6
"""Such as "Delete Milk" and "Delete Eggs", in rows that the tree does not show as rows."""
MOST_IN_A_GROUP = 60


@dataclass(frozen=True)
class Control:
    key: str
    """Finds it again on a later visit."""
    spot: Spot
    turn: int
    """How many of its family come before it."""
    family: str = ""
    """The same for the controls of one role in one part of the screen."""

    @property
    def node(self) -> Node:
        return self.spot.node

    @property
    def name(self) -> str:
        return self.spot.name

    def __str__(self) -> str:
        noun = "control" if self.node.role == "generic" else self.node.role
        return f'the {noun} "{one_line(self.name, 50)}"' if self.name else f"a {noun} with no name"


def controls_of(view: View) -> list[Control]:
    """Those that can be used now. Links to elsewhere are all listed, since addresses tell them apart."""
    return [control for control in all_controls_of(view) if not control.spot.is_veiled]


def all_controls_of(view: View) -> list[Control]:
    controls: dict[str, Control] = {}
    counts: Counter[str] = Counter()
    for spot in view.spots:
        node = spot.node
        if not (spot.is_control and node.ref) or "disabled" in node.states:
            continue
        family = f"{'/'.join(spot.context)}|{node.role}"
        verb = re.split(r"[\s:]", masked(spot.name))[0]
        if node.url and not node.url.startswith(("#", "javascript:")):
            family, key, limits = f"{family}|away", f"{family}|{node.url}", {}
        elif node.role in FIELDS:
            counts[key := f"{family}|{masked(spot.name)}"] += 1
            key, limits = f"{key}|{counts[key]}", {family: MOST_IN_A_GROUP}
        elif spot.is_in_row:
            key, limits = f"{family}|{verb}", {family: MOST_IN_ROWS}
        else:
            counts[key := f"{family}|{masked(spot.name)}|"] += 1
            # Icon buttons with no name are seldom copies of each other, and nor are "Step 1" and "Step 2".
            key += str(
                min(counts[key], MOST_WITH_ONE_VERB if spot.name != masked(spot.name) or not verb else 2)
            )
            most = MOST_TOGGLES if node.role in TOGGLES else MOST_IN_A_GROUP
            limits = {family: most, f"{family}|{verb}*": MOST_WITH_ONE_VERB}
        if key not in controls and all(counts[group] < most for group, most in limits.items()):
            controls[key] = Control(key, spot, counts[family], family)
            counts.update({family, *limits})
    return list(controls.values())
