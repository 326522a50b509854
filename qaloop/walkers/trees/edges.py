"""Controls and texts that the window's edge cuts, or leaves out, where nothing scrolls."""

from collections.abc import Iterator

from qaloop.core.nodes import Bounds
from qaloop.walkers.in_page import Suspect
from qaloop.walkers.trees.check import suspect
from qaloop.walkers.trees.parts import Part

LEAST_PIXELS = 8
LEAST_SHARE = 0.15
"""Less than this is the padding around its words."""
NEARBY = 200
"""What lies further out than this is parked there on purpose."""


def cut_off(parts: list[Part]) -> Iterator[Suspect]:
    for part, box, window in _fixed(parts):
        if box.shared_with(window):
            for side, pixels in _overhang(box, window).items():
                length = box.width if side in ("left", "right") else box.height
                if pixels >= max(LEAST_PIXELS, LEAST_SHARE * length):
                    yield suspect(part, side, side=side, pixels=round(pixels), isAtWindow=True)


def out_of_view(parts: list[Part]) -> Iterator[Suspect]:
    """Below the window only: drawers and pages wait at its sides."""
    for part, box, window in _fixed(parts):
        is_below = window.bottom <= box.y < window.bottom + NEARBY and window.holds(box.centre[0], window.y)
        is_in_a_parked_panel = any(each.bounds and each.bounds.y >= window.bottom for each in part.frames)
        if part.is_control and is_below and not is_in_a_parked_panel:
            yield suspect(part, "out-of-view", side="bottom")


def _fixed(parts: list[Part]) -> Iterator[tuple[Part, Bounds, Bounds]]:
    """A menu may hang out of its window, and a dialog may be a window of its own."""
    for part in parts:
        window = part.above[0]
        scrolls = any("scrollable" in each.states for each in part.above)
        if part.node.bounds and window.bounds and part.layer is window and not scrolls:
            yield part, part.node.bounds, window.bounds


def _overhang(box: Bounds, window: Bounds) -> dict[str, float]:
    return {
        "left": window.x - box.x,
        "right": box.right - window.right,
        "top": window.y - box.y,
        "bottom": box.bottom - window.bottom,
    }
