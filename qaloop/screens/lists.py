"""How long a screen's lists are, and which of their rows are ticked."""

from qaloop.screens.spots import ITEMS, Spot
from qaloop.screens.view import View


def row_count(view: View) -> int:
    return sum(spot.node.role in ITEMS and not spot.is_in_frame for spot in view.spots)


def row_ticks(view: View) -> list[Spot]:
    """The checkbox of each row that has one."""
    return [spot for spot in view.spots if spot.is_in_row and spot.node.role == "checkbox"]


def how_many_ticked(view: View) -> str:
    ticks = ["checked" in spot.node.states for spot in row_ticks(view)]
    if not any(ticks):
        return "none"
    return "all" if all(ticks) else "one" if sum(ticks) == 1 else "several"
