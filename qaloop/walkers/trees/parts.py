"""The controls and texts of a tree, each with its layer and with how much of it shows."""

from collections.abc import Iterator
from dataclasses import dataclass

from qaloop.core.nodes import Bounds, Node
from qaloop.drivers.trees.widgets import FIELDS, LAYERS, ROWS, is_control

NOUNS = {
    **dict.fromkeys(("textbox", "spinbutton"), "field"),
    **{"searchbox": "search field", "combobox": "drop-down", "radio": "radio button", "generic": "control"},
    **{"menuitem": "menu item", "treeitem": "item", "listbox": "list"},
}


@dataclass(frozen=True, eq=False)
class Part:
    node: Node
    above: tuple[Node, ...]
    """The window first."""

    @property
    def is_control(self) -> bool:
        return is_control(self.node)

    @property
    def noun(self) -> str:
        return NOUNS.get(self.node.role, self.node.role)

    @property
    def words(self) -> str:
        if self.node.name or self.node.role in FIELDS:
            return self.node.name
        return next((each.name or each.value for each in self.node.walk() if each.name or each.value), "")

    @property
    def layer(self) -> Node:
        """The dialog, menu or popup that holds it, itself if it floats, or else the window."""
        return next((each for each in (self.node, *reversed(self.above)) if _floats(each)), self.above[0])

    @property
    def frames(self) -> tuple[Node, ...]:
        """What holds it within its layer, the outermost first."""
        start = next(at for at, each in enumerate((*self.above, self.node)) if each is self.layer)
        return self.above[start:]

    @property
    def shown(self) -> Bounds | None:
        """A tree does not say which boxes clip, so each is taken to."""
        box = self.node.bounds
        for frame in self.frames:
            if box and frame.bounds and frame.bounds.width > 0 and frame.bounds.height > 0:
                box = box.shared_with(frame.bounds)
        return box

    @property
    def place(self) -> str:
        return next((each.name for each in reversed(self.above[1:]) if each.name), "")

    @property
    def template(self) -> str:
        """Names tell the parts of a screen apart, but texts, and all within a row, are data."""
        is_data = self.node.role == "text" or any(each.role in ROWS for each in (*self.above, self.node))
        groups = [f"{each.role} {each.name * (each.role not in ROWS)}" for each in self.above[1:]]
        return " > ".join([*groups[-2:], f"{self.node.role} {self.node.name * (not is_data)}"])


def parts_of(tree: Node) -> list[Part]:
    """In the order in which they are drawn."""

    def within(above: tuple[Node, ...]) -> Iterator[Part]:
        for node in above[-1].children:
            has_area = not node.bounds or (node.bounds.width > 0 and node.bounds.height > 0)
            if has_area and (is_control(node) or (node.role == "text" and node.value.strip())):
                yield Part(node, above)
            yield from within((*above, node))

    return list(within((tree,)))


def _floats(node: Node) -> bool:
    return node.role in LAYERS or "floating" in node.states
