"""One reading of an app's tree, in which each widget has its ref and knows its place."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from qaloop.core.nodes import Element, Node
from qaloop.core.text import printable
from qaloop.drivers.trees.widgets import CONTROLS, FIELDS, ROWS, Widget


@dataclass(eq=False)
class Entry:
    """`name` and `value` are fit to show, with secrets masked; the widget's are as the app told them."""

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
        return Element(self.ref, self.text, value, self.is_visible, self.widget.states, self.widget.bounds)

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
    """A widget keeps its ref for as long as it is in every reading and cannot be taken for another."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._given: dict[Hashable, str] = {}

    def forget(self) -> None:
        self._given = {}

    def read(self, root: Widget) -> Entry:
        earlier, self._given = self._given, {}

        def entry(widget: Widget, mark: Hashable, parent: Entry | None) -> Entry:
            while mark in self._given:  # The app gave one key twice.
                mark = (mark, "again")
            self._given[mark] = ref = earlier.get(mark) or f"e{next(self._numbers)}"
            made = Entry(widget, ref, parent)
            for child, own in zip(widget.children, _marks(widget.children), strict=True):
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


def _marks(siblings: tuple[Widget, ...]) -> list[Hashable]:
    """What tells each from the others. Namesakes go by what they hold, or else by the text before them."""
    kinds = [
        (each.role, each.name, each.test_id, each.value if each.role == "text" else "") for each in siblings
    ]
    namesakes, anchor = Counter(kinds), ""
    marks: list[Hashable] = []
    for widget, kind in zip(siblings, kinds, strict=True):
        if widget.role in ROWS or (namesakes[kind] > 1 and widget.children):
            marks.append((kind, headline(widget)))
        else:
            marks.append((kind, anchor) if namesakes[kind] > 1 else kind)
        if namesakes[kind] == 1:
            anchor = widget.name or kind[-1] or anchor
    # Those that are still alike go by their order, which means nothing once one has come or gone.
    totals, seen = Counter(marks), Counter[Hashable]()
    for index, mark in enumerate(marks):
        marks[index] = (mark, seen[mark], totals[mark])
        seen[mark] += 1
    return marks
