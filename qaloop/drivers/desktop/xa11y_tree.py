"""Turning xa11y's description of an app's windows into widgets."""

import re
from dataclasses import replace
from typing import Any

from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.widgets import CONTROLS, TOGGLES, TYPED, Widget, moved, role_named

CLASS_NAME = re.compile(r"(Gtk|Adw|Hdy)[A-Z]\w+")
"""GTK 4 gives a widget's class where it has no name."""
WIDEST_FRAME = 16


def window_from_xa11y(
    described: list[dict[str, Any]], size: tuple[int, int] | None, knows_places: bool
) -> Widget:
    """The first window, with each later one as a dialog in it. `size` is the first one's, frame included."""
    if not (windows := [_widget(each) for each in described if each["visible"]]):
        return Widget("window")
    own = windows[0].bounds
    frame = (size[0] - own.width) / 2 if size and own else 0
    frame *= 0 < frame <= WIDEST_FRAME
    # Toolkits differ in whether they count from the screen's corner, and from inside a frame that they draw.
    main, *later = [
        moved(each, frame - each.bounds.x, frame - each.bounds.y) if each.bounds else each for each in windows
    ]
    dialogs = [each if knows_places else _without_bounds(each) for each in later]
    return replace(main, role="window", children=(*main.children, *dialogs))


def _widget(node: dict[str, Any]) -> Widget:
    kind, role = node["raw"].get("atspi_role"), role_named(node["role"])
    children = tuple(_widget(each) for each in node["children"])
    name = "" if kind == "widget" or CLASS_NAME.fullmatch(node["name"]) else node["name"]
    is_a_wrapper = role == "button" and not node["actions"] and any(each.role == role for each in children)
    if is_a_wrapper or (role == "group" and not name):
        role, name = "generic", ""
    states = {
        "checked" if role in TOGGLES else "pressed": node["checked"],
        "disabled": not node["enabled"],
        "hidden": not node["visible"] or (role == "scrollbar" and not node["box"]),
        "readonly": role in TYPED - {"combobox"} and not node["editable"],
        "scrollable": any(each.role == "scrollbar" for each in children),
        **{state: node[state] for state in ("focused", "selected", "expanded", "modal")},
    }
    return Widget(
        role,
        "" if role == "text" else name or node["description"] * (role in CONTROLS),
        node["value"] or name if role == "text" else node["value"],
        tuple(state for state, holds in states.items() if holds),
        Bounds(*node["box"]) if node["box"] else None,
        children,
        # A box stays itself. A row, and what is in it, may be used again for the next item.
        key=f"{node['raw'].get('bus_name')}{node['raw']['object_path']}"
        if role == "generic" and kind
        else "",
        handle=(node["number"], node["actions"]),
    )


def _without_bounds(widget: Widget) -> Widget:
    return replace(widget, bounds=None, children=tuple(map(_without_bounds, widget.children)))
