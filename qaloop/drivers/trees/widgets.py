"""An app's tree as its surface reads it, and the mapping of toolkits' roles to ARIA's."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from qaloop.core.nodes import Bounds, Node

TYPED = frozenset({"textbox", "searchbox", "spinbutton", "combobox"})
FIELDS = TYPED | {"slider", "listbox", "progressbar", "meter"}
TOGGLES = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
CONTROLS = TYPED | TOGGLES | {"slider", "listbox", "button", "link", "tab", "menuitem", "treeitem", "option"}
ROWS = frozenset({"listitem", "row", "article", "treeitem"})
CELLS = frozenset({"cell", "gridcell", "columnheader", "rowheader"})
LAYERS = frozenset({"dialog", "alertdialog", "menu", "tooltip"})
"""The roles that are meant to lie over other things."""

_SYNONYMS = {
    "text": "label static statictext caption textrun inlinetextbox",
    "textbox": "textinput textedit textfield textarea input entry edit multilinetextinput passwordinput "
    "passwordtext emailinput urlinput phonenumberinput dateinput timeinput datetimeinput",
    "searchbox": "searchinput",
    "combobox": "editablecombobox dropdown popupbutton",
    "button": "pushbutton defaultbutton togglebutton imagebutton colorwell disclosuretriangle",
    "radio": "radiobutton",
    "menuitemcheckbox": "checkmenuitem",
    "menuitemradio": "radiomenuitem",
    "option": "listboxoption menulistoption",
    "tab": "pagetab",
    "tablist": "pagetablist tabgroup",
    "img": "image icon",
    "row": "tablerow",
    "cell": "tablecell",
    "progressbar": "progressindicator",
    "spinbutton": "numberinput dragvalue",
    "dialog": "window frame",
    "status": "statusbar",
    "separator": "splitter",
    "group": "pane panel",
    "generic": "genericcontainer unknown filler container scrollview scrollarea scrollpane none",
}
_ROLES = {word: role for role, words in _SYNONYMS.items() for word in words.split()}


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


def role_named(written: str) -> str:
    """The ARIA role for a toolkit's, in any letter case and with any spaces, dashes or underscores."""
    word = re.sub("[^a-z]", "", written.lower()) or "generic"
    return _ROLES.get(word, word)
