"""An AccessKit tree as widgets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qaloop.core.nodes import Bounds
from qaloop.drivers.egui.inspection_client import in_order
from qaloop.drivers.trees.widgets import CONTROLS, TOGGLES, Widget, role_named

FLAGS = {"hidden": 1 << 0, "modal": 1 << 6, "readonly": 1 << 8, "disabled": 1 << 9}
CLICK = 1 << 0
DEEPEST = 200


def window_from_accesskit(update: Any, title: str, size: Bounds) -> Widget:
    listed, tree, *_, focus = in_order(update)
    nodes = {number: in_order(node) for number, node in listed}

    def words_of(number: int) -> str:
        properties = nodes[number][-1] if number in nodes else {}
        return str(properties.get("label") or properties.get("value") or "")

    def widget(number: int, depth: int) -> Widget:
        kind, actions, *_, flags, properties = nodes[number]
        inner = [each for each in properties.get("children", ()) if each in nodes and depth < DEEPEST]
        children = [widget(each, depth + 1) for each in inner if nodes[each][0] != "textRun"]
        children = _with_scroll_areas(children)
        role = role_named(kind)
        name = properties.get("label") or " ".join(map(words_of, properties.get("labelledBy", ())))
        value = properties.get("value") or _number(properties.get("numericValue"))
        states = {state: flags & bit for state, bit in FLAGS.items()} | {
            "focused": number == focus,
            "checked" if role in TOGGLES else "pressed": properties.get("toggled") == "true",
            "selected": properties.get("selected"),
            "expanded": properties.get("expanded"),
            "clickable": role == "generic" and name and actions & CLICK,
            "scrollable": kind == "scrollView" or any(each.role == "scrollbar" for each in children),
        }
        if role == "menu" and not properties.get("bounds") and depth > 2:
            role = "menubar"  # egui gives this role to the bar as well; its menus lie at the top level.
        return Widget(
            role,
            "" if role == "text" else name or properties.get("description", "") * (role in CONTROLS),
            value or name if role == "text" else value,
            tuple(state for state, holds in states.items() if holds),
            _bounds(properties.get("bounds")),
            tuple(children),
            properties.get("authorId", ""),
        )

    root = widget(top := in_order(tree)[0], 0)
    # Bounds and events are in points, which the app's own zoom makes larger or smaller than pixels.
    zoom = (nodes[top][-1].get("transform") or [1])[0]
    size = replace(size, width=size.width / zoom, height=size.height / zoom)
    # Each area that floats over the panels, such as a popup, is one more container at the top level.
    later = [_floating(each) if each.children else each for each in root.children[1:]]
    return Widget("window", root.name or title, bounds=size, children=(*root.children[:1], *later))


def _with_scroll_areas(siblings: list[Widget]) -> list[Widget]:
    """A scroll area has no bounds. It is the container before a scroll bar, and lies along that bar."""
    for at, bar in enumerate(siblings):
        before = [
            place for place, each in enumerate(siblings[:at]) if each.children and each.role == "generic"
        ]
        if bar.role == "scrollbar" and (track := bar.bounds) and before:
            area = siblings[before[-1]]
            content = [area.bounds] if area.bounds else [track, *_outermost_bounds(area)]
            if track.height > track.width:
                left = min(each.x for each in content)
                box = replace(track, x=left, width=track.right - left)
            else:
                top = min(each.y for each in content)
                box = replace(track, y=top, height=track.bottom - top)
            siblings[before[-1]] = replace(area, bounds=box, states=("scrollable",))
    return siblings


def _outermost_bounds(widget: Widget) -> Iterator[Bounds]:
    for child in widget.children:
        yield from [child.bounds] if child.bounds else _outermost_bounds(child)


def _floating(area: Widget) -> Widget:
    return replace(area, states=(*area.states, "floating"))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def _bounds(corners: Any) -> Bounds | None:
    if not corners:
        return None
    left, top, right, bottom = in_order(corners)
    return Bounds(left, top, right - left, bottom - top) if abs(left + top + right + bottom) < 1e9 else None
