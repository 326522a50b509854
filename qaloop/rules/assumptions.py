"""Whether a rule applies to a screen, told from its tree without asking the app."""

from collections.abc import Iterable
from contextlib import suppress

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.nodes import Node
from qaloop.core.targets import Target
from qaloop.drivers.trees.snapshots import Entry, Refs
from qaloop.drivers.trees.targets import find
from qaloop.drivers.trees.widgets import CELLS, Widget
from qaloop.engine.expectations.elements import judge
from qaloop.rules.rule import Rule

UNLIKE_THE_PAGE = frozenset(
    [
        "generic",
        "text",
        "option",
        "rowgroup",
        "code",
        "deletion",
        "emphasis",
        "insertion",
        "mark",
        "strong",
        "subscript",
        "superscript",
        "time",
    ]
)
"""Roles that a tree leaves out, or counts in its own way."""


def false_assumptions(rules: Iterable[Rule], tree: Node, url: str) -> dict[Rule, int]:
    """The rules that surely do not apply, each with the step of its first false assumption.

    It is a guide for choosing: a case checks its assumptions itself.
    """
    root, false = Refs().read(_widget(tree)), {}
    for rule in rules:
        for step, assumed in rule.leading_assumptions.items():
            if _holds(assumed, root, url) is False:
                false[rule] = step
                break
    return false


def _holds(assumed: steps.PlainExpectation, root: Entry, url: str) -> bool | None:
    """None where only the app can tell."""
    if isinstance(assumed, steps.ExpectUrl):
        return assumed.accepts(url)
    if not (isinstance(assumed, steps.ElementExpectation) and _is_in_trees(assumed.target)):
        return None
    matches = [each.element() for each in find(root, assumed.target)]
    # A tree does not tell a label from shown text, nor which element holds a text.
    is_exact = _goes_by_role(assumed.target) and not isinstance(assumed, steps.ExpectText)
    with suppress(ActionError):
        return judge(assumed, matches) is None if is_exact or not matches else None
    return None


def _is_in_trees(target: Target) -> bool:
    if target.css or target.xpath or target.test_id or target.role in UNLIKE_THE_PAGE:
        return False
    if target.name and target.role in (*CELLS, "row", None):
        return False
    return not target.within or (bool(target.within.role) and _is_in_trees(target.within))


def _goes_by_role(target: Target) -> bool:
    return bool(target.role and not target.text) and (not target.within or _goes_by_role(target.within))


def _widget(node: Node) -> Widget:
    return Widget(
        node.role, node.name, node.value, node.states, node.bounds, tuple(map(_widget, node.children))
    )
