"""Snapshots of an app's tree, in which each widget has a stable ref, and waiting until the tree settles."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from qaloop.core.nodes import Element, Node
from qaloop.core.polling import Poll
from qaloop.core.text import printable
from qaloop.drivers.trees.surface import Surface
from qaloop.drivers.trees.widgets import CELLS, CONTROLS, FIELDS, ROWS, Widget

POLL_SECONDS = 0.03
LIMIT_SECONDS = 3.0
"""An app that still changes after this long, as one with a running clock does, is taken as it is."""


@dataclass(eq=False)
class Entry:
    """A widget in one snapshot, with its ref and its parent.

    `name` and `value` have secrets masked; the widget's own are as the app gave them.
    """

    widget: Widget
    ref: str
    parent: "Entry | None" = field(repr=False)
    children: list["Entry"] = field(default_factory=list, repr=False)

    @property
    def role(self) -> str:
        return self.widget.role

    @cached_property
    def name(self) -> str:
        return " ".join(printable(self.widget.name).split())

    @cached_property
    def value(self) -> str:
        return printable(self.widget.value)

    @cached_property
    def text(self) -> str:
        """What it shows, a line for each part. A container's name is for screen readers, and is not drawn."""
        if self.role in FIELDS and self.role != "listbox":
            return ""
        shown = (each.text for each in self.children if each.is_visible or not self.is_visible)
        parts = [part for part in (self.value, *shown) if part]
        return "\n".join(parts) or self.name

    @cached_property
    def is_hidden(self) -> bool:
        return "hidden" in self.widget.states or bool(self.parent and self.parent.is_hidden)

    @cached_property
    def is_visible(self) -> bool:
        box = self.widget.bounds
        has_area = not box or (box.width > 0 and box.height > 0)
        return not self.is_hidden and (has_area or any(child.is_visible for child in self.children))

    def walk(self) -> Iterator["Entry"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator["Entry"]:
        """The nearest first."""
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def element(self) -> Element:
        value = self.value if self.role in FIELDS else None
        inner = self.walk() if self.role == "row" else ()
        cells = tuple(each.text for each in inner if each.role in CELLS and each.is_visible)
        states, bounds = self.widget.states, self.widget.bounds
        return Element(self.ref, self.text, value, self.is_visible, states, bounds, self.name, cells)

    def node(self) -> Node:
        children = tuple(node for child in self.children for node in child._nodes())
        if not self.parent:
            window = self.widget
            return Node("document", self.name, states=window.states, bounds=window.bounds, children=children)
        widget = self.widget
        return Node(self.role, self.name, self.value, self.ref, None, widget.states, widget.bounds, children)

    def _nodes(self) -> tuple[Node, ...]:
        """Boxes that only arrange others are left out, and so is a label that repeats its control's name."""
        if self.is_hidden:
            return ()
        if self.role == "text" and self.parent and self.parent.role in CONTROLS and not self.children:
            return () if self.value.strip() == self.parent.name else (self.node(),)
        is_mere_box = self.role == "generic" and not (self.name or self.value or self.widget.states)
        return self.node().children if is_mere_box else (self.node(),)


class Refs:
    """Gives out refs. A widget keeps its ref while it is in every snapshot and can be told from others."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._given: dict[Hashable, str] = {}

    def forget(self) -> None:
        self._given = {}

    def read(self, root: Widget) -> Entry:
        earlier, self._given = self._given, {}

        def entry(widget: Widget, key: Hashable, parent: Entry | None) -> Entry:
            while key in self._given:  # The app gave one key twice.
                key = (key, "again")
            self._given[key] = ref = earlier.get(key) or f"e{next(self._numbers)}"
            made = Entry(widget, ref, parent)
            for child, own in zip(widget.children, _sibling_keys(widget.children), strict=True):
                made.children.append(entry(child, (child.key, child.role) if child.key else (ref, own), made))
            return made

        return entry(root, "window", None)


def headline(widget: Widget) -> str:
    """The first words that tell a row from its neighbours. What its controls say counts last."""

    def words(each: Widget, of_controls: bool) -> Iterator[str]:
        if of_controls or each is widget or each.role not in CONTROLS:
            yield each.name if each.role in FIELDS else each.name or each.value
            for child in each.children:
                yield from words(child, of_controls)

    return next(filter(None, (*words(widget, False), *words(widget, True))), "")


def _sibling_keys(siblings: tuple[Widget, ...]) -> list[Hashable]:
    """A key for each sibling. Those with the same name go by their content, or the text before them."""
    kinds = [
        (each.role, each.name, each.test_id, each.value if each.role == "text" else "") for each in siblings
    ]
    same_kind, anchor = Counter(kinds), ""
    keys: list[Hashable] = []
    for widget, kind in zip(siblings, kinds, strict=True):
        if widget.role in ROWS or (same_kind[kind] > 1 and widget.children):
            keys.append((kind, headline(widget)))
        else:
            keys.append((kind, anchor) if same_kind[kind] > 1 else kind)
        if same_kind[kind] == 1:
            anchor = widget.name or kind[-1] or anchor
    # Those that are still alike go by their order, which means nothing once one has come or gone.
    totals, seen = Counter(keys), Counter[Hashable]()
    for index, key in enumerate(keys):
        keys[index] = (key, seen[key], totals[key])
        seen[key] += 1
    return keys


class Snapshots:
    def __init__(self, surface: Surface) -> None:
        self.refs = Refs()
        self._surface = surface
        self._last: Widget | None = None
        self._fresh_until = 0.0

    async def take(self) -> Entry:
        """The current tree. A slow read is reused for a moment, since a new one would be no fresher."""
        if not self._last or time.monotonic() >= self._fresh_until:
            return await self._read()
        return self.refs.read(self._last)

    async def _read(self) -> Entry:
        began = time.monotonic()
        self._last = await self._surface.read()
        self._fresh_until = time.monotonic() + (time.monotonic() - began) * self._surface.reuse_share
        return self.refs.read(self._last)

    async def settle(self, awaits_effect: bool = True) -> None:
        """Waits until the tree stops changing.

        With `awaits_effect` it first gives the tree time to change: toolkits acknowledge an action before
        they do it.
        """
        surface, before, self._fresh_until = self._surface, self._last, 0.0
        if await surface.idle():
            return
        changed, poll = time.monotonic(), Poll(LIMIT_SECONDS, every=POLL_SECONDS)
        seen = (await self._read()).widget
        while await poll.again():
            asked = time.monotonic()
            if (now := (await self._read()).widget) != seen:
                seen, changed, awaits_effect = now, time.monotonic(), False
            elif asked - changed >= (
                surface.effect_seconds if awaits_effect and seen == before else surface.quiet_seconds
            ):
                return
