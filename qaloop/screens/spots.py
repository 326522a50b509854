"""Each node of a tree, with what surrounds it."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from qaloop.core.nodes import Node
from qaloop.screens.words import masked

FIELDS = frozenset({"textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider"})
TOGGLES = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
PRESSED = frozenset({"button", "link", "tab", "menuitem", "treeitem", "option"})
DIALOGS = frozenset({"dialog", "alertdialog"})
FRAME = frozenset({"banner", "navigation", "contentinfo", "complementary", "menubar"})
"""The parts that an app repeats around every screen."""
ZONES = frozenset({*DIALOGS, *FRAME, "main", "form", "search", "tabpanel", "iframe"})
GROUPS = frozenset(
    {*ZONES, "region", "menu", "tablist", "toolbar", "table", "grid", "list", "tree", "listbox"}
)
LISTS = frozenset({"list", "table", "grid"})
NAMED_GROUPS = frozenset({"form", "tabpanel", "menu"})
ITEMS = frozenset({"listitem", "row", "article"})
UNDER_A_HANDLE = 40
"""A drawer that has been slid away may leave this many pixels in the window."""
_ICONS = re.compile("[\ue000-\uf8ff]")
"""The letters of icon fonts, which say nothing."""


@dataclass(frozen=True)
class Spot:
    node: Node
    context: tuple[str, ...] = ()
    """The groups that hold it, the outermost first."""
    zone: Node | None = None
    """The nearest dialog, form or landmark."""
    is_in_row: bool = False
    """Whether it is part of a record: an item of a list or table that holds more than one thing."""
    is_veiled: bool = False
    """Whether it lies behind a layer over the whole window, and so cannot be used."""

    @property
    def is_in_frame(self) -> bool:
        return not FRAME.isdisjoint(self.context)

    @property
    def is_in_a_list(self) -> bool:
        return not self.is_in_frame and (self.is_in_row or not LISTS.isdisjoint(self.context))

    @property
    def is_in_dialog(self) -> bool:
        return not DIALOGS.isdisjoint(self.context)

    @property
    def is_control(self) -> bool:
        role = self.node.role
        return role in FIELDS or role in TOGGLES or role in PRESSED or "clickable" in self.node.states

    @property
    def name(self) -> str:
        node = self.node
        name = node.name or ("" if node.role in FIELDS else node.value or _first_words(node))
        return _ICONS.sub("", name).strip()


def spots_of(tree: Node, veiled: Set[str] = frozenset()) -> list[Spot]:
    """In reading order. What has been slid out of the window, and a closed list's options, are left out."""
    return list(_within(Spot(tree), veiled))


def _within(outer: Spot, veiled: Set[str]) -> Iterator[Spot]:
    parent = outer.node
    if parent.role == "combobox" or (parent.role == "listbox" and not _has_area(parent.children[:1])):
        return
    if parent.role in GROUPS:
        group = f"{parent.role} {masked(parent.name)}".strip() if parent.role in NAMED_GROUPS else parent.role
        context = outer.context if group in outer.context else (*outer.context, group)
        outer = replace(outer, context=context, zone=parent if parent.role in ZONES else outer.zone)
    roles = Counter(child.role for child in parent.children)
    for child in parent.children:
        if (box := child.bounds) and box.width and box.right <= min(UNDER_A_HANDLE, box.width / 5):
            continue
        is_item = child.role in ITEMS and (child.role != "article" or roles["article"] > 1)
        is_row = is_item and not outer.is_in_frame and (len(child.children) > 1 or child.role == "row")
        is_veiled = child.ref in veiled or (outer.is_veiled and not child.ref)
        spot = replace(outer, node=child, is_in_row=outer.is_in_row or is_row, is_veiled=is_veiled)
        if child.children or _has_area((child,)):
            yield spot
        yield from _within(spot, veiled)


def _has_area(nodes: tuple[Node, ...]) -> bool:
    return all(not node.bounds or (node.bounds.width > 0 and node.bounds.height > 0) for node in nodes)


def _first_words(node: Node) -> str:
    return next((each.name or each.value for each in node.walk() if each.name or each.value), "")
