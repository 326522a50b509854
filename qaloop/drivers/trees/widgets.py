"""A tree as an app tells it, before it has refs."""

from dataclasses import dataclass, field, replace
from typing import Any

from qaloop.core.nodes import Bounds, Node

TYPED = frozenset({"textbox", "searchbox", "spinbutton", "combobox"})
FIELDS = TYPED | {"slider", "listbox", "progressbar", "meter"}
TOGGLES = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
CONTROLS = TYPED | TOGGLES | {"slider", "listbox", "button", "link", "tab", "menuitem", "treeitem", "option"}
ROWS = frozenset({"listitem", "row", "article", "treeitem"})
LAYERS = frozenset({"dialog", "alertdialog", "menu", "tooltip"})
"""What is meant to lie over other things."""


@dataclass(frozen=True)
class Widget:
    """Roles are ARIA's, `generic` for a mere box, and `text` for bare text, which stands in `value`.

    The root is the window, named by its title. Children come in the order in which they are drawn.
    """

    role: str
    name: str = ""
    value: str = ""
    states: tuple[str, ...] = ()
    """Those of `core.nodes.State`, and `clickable`, `scrollable`, `floating`, `modal` and `hidden`."""
    bounds: Bounds | None = None
    """Relative to the window, in the pixels of a `Condition`."""
    children: tuple["Widget", ...] = ()
    test_id: str = ""
    key: str = field(default="", compare=False)
    """The app's own id for it, only if that never passes to another thing."""
    handle: Any = field(default=None, compare=False, repr=False)
    """Whatever the surface needs to act on it."""


def is_control(node: Widget | Node) -> bool:
    return node.role in CONTROLS or "clickable" in node.states


def moved(widget: Widget, dx: float, dy: float) -> Widget:
    box = widget.bounds and replace(widget.bounds, x=widget.bounds.x + dx, y=widget.bounds.y + dy)
    return replace(widget, bounds=box, children=tuple(moved(each, dx, dy) for each in widget.children))
