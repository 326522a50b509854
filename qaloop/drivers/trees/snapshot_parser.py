"""Parsing the snapshots that apps write of themselves, as indented lines or as JSON."""

import json
import re
from dataclasses import replace
from typing import Any

from qaloop.core.errors import AppError
from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.widgets import Widget, role_named

MOST_CHARACTERS = 5_000_000
DEEPEST = 100
STATES = (
    *("checked", "disabled", "expanded", "focused", "invalid", "pressed", "readonly", "selected"),
    *("clickable", "scrollable", "floating", "modal", "hidden"),
)
BOX_KEYS = ("bounds", "box", "rect")

# Some apps escape quotes and nothing else, so a text may span lines, and ends at the quote that fits.
_LINE = re.compile(
    r"^(?P<indent>[ \t]*)- (?P<role>[A-Za-z_-]+)"
    r'(?: "(?P<name>(?:\\"|[^"])*)")?(?: value="(?P<value>(?:\\"|[^"])*)")?'
    r"(?P<marks>(?: \[[^\]\n]*\])*)(?::[ \t]*(?P<text>[^\n]*))?[ \t\r]*$",
    re.MULTILINE,
)
_BEGINS_A_WIDGET = re.compile(r"^[ \t]*(- [A-Za-z_-]+ .*)", re.MULTILINE)
_MARK = re.compile(r'([^\s,\[\]=]+)(?:=("[^"]*"|[^\s,\]]*))?')
_NUMBER = r"-?\d+(?:\.\d+)?"
_BOX = re.compile(rf"\b(?:{'|'.join(BOX_KEYS)})=\(?({_NUMBER}(?:[ ,x]+{_NUMBER}){{3}})")
_ESCAPES = {'"': '"', "n": "\n", "t": "\t", "\\": "\\"}


def parse_snapshot(snapshot: Any, size: Bounds | None = None, title: str = "") -> Widget:
    """Each widget's handle is the ref that the app gave it. `size` stands in for the window's own bounds."""
    if isinstance(snapshot, str) and len(snapshot) > MOST_CHARACTERS:
        raise AppError(f"The app's snapshot has more than {MOST_CHARACTERS:,} characters.")
    try:
        if isinstance(snapshot, str):
            snapshot = json.loads(snapshot) if snapshot.lstrip()[:1] in ("[", "{") else _nested(snapshot)
        widgets = tuple(_widget(each, 0) for each in (snapshot if isinstance(snapshot, list) else [snapshot]))
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
        raise AppError(f"The app's snapshot cannot be read: {error}") from error
    if len(widgets) == 1 and widgets[0].role in ("dialog", "document", "application"):
        (own,) = widgets
        return replace(own, role="window", name=own.name or title, bounds=own.bounds or size)
    return Widget("window", title, bounds=size, children=widgets)


def has_bounds(window: Widget) -> bool:
    return any(each.bounds or has_bounds(each) for each in window.children)


def _nested(text: str) -> list[dict[str, Any]]:
    if unread := _BEGINS_A_WIDGET.search(_LINE.sub("", text)):
        raise ValueError(f'a line is not in the form - role "name" value="…" [marks]: {unread[1][:200]}')
    top: list[dict[str, Any]] = []
    open_lists = [(-1, top)]
    for line in _LINE.finditer(text):
        marks, box = dict(_MARK.findall(line["marks"])), _BOX.search(line["marks"])
        children: list[dict[str, Any]] = []
        node = {
            "states": [state for state in STATES if marks.get(state, "false") != "false"],
            "role": line["role"],
            "name": _unescaped(line["name"]),
            "value": _unescaped(line["value"]) or line["text"],
            "ref": marks.get("ref"),
            "box": box and re.findall(_NUMBER, box[1]),
            "children": children,
        }
        while open_lists[-1][0] >= len(line["indent"]):
            open_lists.pop()
        open_lists[-1][1].append(node)
        open_lists.append((len(line["indent"]), children))
    return top


def _unescaped(text: str | None) -> str:
    return re.sub(r'\\(["nt\\])', lambda found: _ESCAPES[found[1]], text or "")


def _widget(node: dict[str, Any], depth: int) -> Widget:
    if depth > DEEPEST:
        raise ValueError(f"it is nested more than {DEEPEST} deep")
    role, name = role_named(str(node.get("role", ""))), str(node.get("name") or node.get("label") or "")
    value = "" if node.get("value") is None else str(node["value"])
    if role == "text":
        name, value = "", value or name
    return Widget(
        role,
        name,
        value,
        tuple(state for state in STATES if node.get(state) is True or state in node.get("states", ())),
        _bounds(next(filter(None, map(node.get, BOX_KEYS)), None)),
        tuple(_widget(each, depth + 1) for each in node.get("children") or ()),
        str(node.get("test_id") or ""),
        handle=node.get("ref"),
    )


def _bounds(box: Any) -> Bounds | None:
    if isinstance(box, dict):
        box = (box["x"], box["y"], box.get("width", box.get("w")), box.get("height", box.get("h")))
    return Bounds(*map(float, box)) if box else None
