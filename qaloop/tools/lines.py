"""A tree of nodes as the lines that a model reads. Each byte is paid for, so none is idle."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from qaloop.core.nodes import Bounds, Node
from qaloop.core.text import one_line

MAX_NAME = 120
MAX_VALUE = 400
MAX_OPTIONS = 12
CELLS = ("cell", "gridcell", "columnheader", "rowheader")
FIELDS = (
    "checkbox",
    "combobox",
    "listbox",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "textbox",
)
SEPARATORS = frozenset(".,/|·•›»>")
WRAPPERS = ("caption", "generic", "group", "list", "listitem", "paragraph", "row", "rowgroup", *CELLS)
"""Unnamed, and around a single thing, these add nothing to it."""
DIALOGS = ("dialog", "alertdialog")
DECORATION = ("img", "separator", *WRAPPERS)
"""Unnamed and empty, these say nothing."""
NEVER_USED = ("list", "table", "main", "banner", "contentinfo", "navigation", "group", "paragraph", "caption")
"""Boxes that nobody acts on go without a ref."""


@dataclass(frozen=True, slots=True)
class Line:
    role: str
    label: str
    """Role, name and states."""
    value: str = ""
    ref: str | None = None
    is_focused: bool = False
    bounds: Bounds | None = None
    children: tuple["Line", ...] = ()

    def text(self, with_ref: bool = True, with_focus: bool = True) -> str:
        focus = " [focused]" if self.is_focused and with_focus else ""
        ref = f" [ref={self.ref}]" if self.ref and with_ref else ""
        return f"{self.label}{focus}{ref}" + (f": {self.value}" if self.value else "")

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Line"]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


def lines_of(nodes: Sequence[Node], is_whole: bool = False) -> tuple[Line, ...]:
    """`is_whole` keeps long texts, every option and the addresses of links."""
    kept = nodes if is_whole else (node for at, node in enumerate(nodes) if not _is_idle_text(nodes, at))
    return tuple(line for node in kept for line in _lines(node, is_whole))


def lines_of_screen(tree: Node) -> tuple[Line, ...]:
    """An open dialog comes first. It is often last in the page, where a snapshot is cut off."""
    dialogs: list[Node] = []

    def without_dialogs(node: Node) -> Node:
        dialogs.extend(each for each in node.children if each.role in DIALOGS)
        rest = (without_dialogs(each) for each in node.children if each.role not in DIALOGS)
        return replace(node, children=tuple(rest)) if node.children else node

    rest = without_dialogs(tree)
    return lines_of([*reversed(dialogs), *rest.children])


def flattened(lines: Sequence[Line]) -> list[tuple[int, Line]]:
    return [each for line in lines for each in line.walk()]


def _lines(node: Node, is_whole: bool) -> tuple[Line, ...]:
    children = _children(node, is_whole)
    states = [state for state in node.states if state != "focused"]
    if not (node.name or node.value or states):
        if not children and node.role in DECORATION:
            return ()
        if node.role in ("generic", "rowgroup", *CELLS) or (node.role in WRAPPERS and len(children) == 1):
            is_row = node.role == "row" and children[0].role == "cells"
            return (replace(children[0], role="row", label="row", ref=node.ref),) if is_row else children
    if node.role == "heading" and [each.name for each in node.children] == [node.name]:
        return children
    name = f" {json.dumps(_cut(node.name, MAX_NAME, is_whole), ensure_ascii=False)}" if node.name else ""
    url = [f"url={one_line(node.url)}"] if node.url and (is_whole or not node.name) else []
    label = node.role + name + "".join(f" [{mark}]" for mark in (*states, *url))
    ref = None if children and not states and node.role in NEVER_USED else node.ref
    value = _cut(node.value, MAX_VALUE, is_whole)
    return (Line(node.role, label, value, ref, "focused" in node.states, node.bounds, children),)


def _children(node: Node, is_whole: bool) -> tuple[Line, ...]:
    if node.role == "combobox" and node.children and all(each.role == "option" for each in node.children):
        names = [each.name for each in node.children]
        more = 0 if is_whole else len(names) - MAX_OPTIONS
        listed = " | ".join(names if more <= 0 else [*names[:MAX_OPTIONS], f"… {more} more"])
        return (Line("options", "options", one_line(listed, len(listed))),)
    lines: list[Line] = []
    for is_plain, run in groupby(node.children, lambda each: _is_plain_cell(each) and not is_whole):
        nodes = list(run)
        if not is_plain:
            lines += lines_of(nodes, is_whole)
        elif any(each.value for each in nodes):
            texts = " | ".join(one_line(each.value, MAX_NAME) for each in nodes)
            lines.append(Line("cells", "cells", texts, bounds=nodes[0].bounds))
    return tuple(lines)


def _is_idle_text(nodes: Sequence[Node], at: int) -> bool:
    """A mark between two links, or a label that its field's name repeats."""
    if nodes[at].role != "text":
        return False
    text, neighbours = nodes[at].value, (*nodes[max(at - 1, 0) : at], *nodes[at + 1 : at + 2])
    return any(
        (each.role == "link" and text in SEPARATORS) or (each.role in FIELDS and each.name == text)
        for each in neighbours
    )


def _is_plain_cell(node: Node) -> bool:
    return node.role in CELLS and not (node.children or node.name or node.states)


def _cut(text: str, limit: int, is_whole: bool) -> str:
    return one_line(text, len(text) if is_whole else limit) if text else ""
