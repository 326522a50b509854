"""Where the pointer reaches an entry, as far as bounds tell."""

from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.reading import Entry
from qaloop.drivers.trees.widgets import CONTROLS, LAYERS

Point = tuple[float, float]
SHARES = (0.5, 0.2, 0.8)
"""Of the width and the height: the points that are tried, the centre first."""


def shown_part(entry: Entry) -> Bounds | None:
    """What the window, and the panes that scroll, leave of it."""
    box = entry.widget.bounds
    for above in entry.ancestors():
        if above.role in LAYERS and above.parent:  # What holds a menu does not clip it.
            break
        if box and above.widget.bounds and (not above.parent or "scrollable" in above.widget.states):
            box = box.shared_with(above.widget.bounds)
    return box


def aim(root: Entry, entry: Entry) -> Point | Entry | None:
    """A free point on it, or else what covers it. None if none of it is in view."""
    if not (box := shown_part(entry)):
        return None
    entries, own = list(root.walk()), set(entry.walk())
    covers = [
        (each, part)
        for each in entries[entries.index(entry) :]
        if each not in own and each.is_visible and each.role in CONTROLS | (LAYERS - {"tooltip"})
        if (part := shown_part(each)) and part.shared_with(box)
    ]
    for point in ((box.x + box.width * x, box.y + box.height * y) for y in SHARES for x in SHARES):
        if not any(part.holds(*point) for _, part in covers):
            return point
    return covers[-1][0]


def modal_over(root: Entry, entry: Entry) -> Entry | None:
    """The modal dialog that keeps it from being used. What is drawn later, such as its menus, is not kept."""
    entries = list(root.walk())
    later = entries[entries.index(entry) + 1 :]
    return next((each for each in later if "modal" in each.widget.states and each.is_visible), None)
