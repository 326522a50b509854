"""What xa11y tells of an app's windows, as widgets."""

import re
from dataclasses import replace
from typing import Any

from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.roles import role_named
from qaloop.drivers.trees.widgets import TOGGLES, TYPED, Widget

CLASS_NAME = re.compile(r"(Gtk|Adw|Hdy)[A-Z]\w+")
"""GTK 4 gives a widget's class where it has no name."""


def window_of(told: list[dict[str, Any]], knows_places: bool) -> Widget:
    """The first window, with each later one as a dialog in it."""
    if not (windows := [_widget(each) for each in told if each["visible"]]):
        return Widget("window")
    main, *later = [_from_own_corner(each) for each in windows]
    dialogs = [each if knows_places else _without_bounds(each) for each in later]
    return replace(main, role="window", children=(*main.children, *dialogs))


def _widget(node: dict[str, Any]) -> Widget:
    kind = str(node["raw"].get("atspi_role", ""))
    role = role_named(node["role"])
    children = tuple(_widget(each) for each in node["children"])
    name = "" if CLASS_NAME.fullmatch(node["name"]) else node["name"]
    if role == "textbox" and kind == "label":
        role = "text"
    if role == "group" and not name:
        role = "generic"
    states = {
        "checked" if role in TOGGLES else "pressed": node["checked"],
        "disabled": not node["enabled"],
        "hidden": not node["visible"],
        "readonly": role in TYPED - {"combobox"} and not node["editable"],
        "scrollable": kind in ("scroll pane", "viewport"),
        **{state: node[state] for state in ("focused", "selected", "expanded", "modal")},
    }
    return Widget(
        role,
        "" if role == "text" else name or node["description"] * (role == "button"),
        node["value"] or name if role == "text" else node["value"],
        tuple(state for state, holds in states.items() if holds),
        Bounds(*node["box"]) if node["box"] else None,
        children,
        handle=(node["number"], node["actions"]),
    )


def _from_own_corner(window: Widget) -> Widget:
    """Toolkits differ in whether they count from the screen's corner."""
    x, y = (window.bounds.x, window.bounds.y) if window.bounds else (0, 0)

    def moved(widget: Widget) -> Widget:
        box = widget.bounds and replace(widget.bounds, x=widget.bounds.x - x, y=widget.bounds.y - y)
        return replace(widget, bounds=box, children=tuple(map(moved, widget.children)))

    return moved(window)


def _without_bounds(widget: Widget) -> Widget:
    return replace(widget, bounds=None, children=tuple(map(_without_bounds, widget.children)))
