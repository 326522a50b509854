"""Whether a fix can have changed how a screen looks. If it cannot, no layout need be walked again."""

import re
from collections.abc import Hashable

from qaloop.core.nodes import Node
from qaloop.gate.baseline import Baseline
from qaloop.gate.diff import Change

_SERVER_CODE = re.compile(r"\.(py|rb|go|rs|java|kt|cs|exs?|sql)$")
_ABOUT_LOOKS = re.compile(
    r"</?[a-z]|class(es|_?name|_)?['\"]?\s*[=:]|style|css|colou?r|theme|font|width|height|template|static",
    re.I,
)


def leaves_styles_alone(changes: list[Change], baseline: Baseline) -> bool:
    """It changes only a server's code, and there no line that speaks of markup or styles."""
    source = [change for change in changes if baseline.kinds.is_source(change.local)]
    return all(
        _SERVER_CODE.search(change.local)
        and not any(map(_ABOUT_LOOKS.search, set(change.old.splitlines()) ^ set(change.new.splitlines())))
        for change in source
    )


def shape_of(node: Node) -> Hashable:
    """The same where the same styles give the same layout. A text counts by its length, as in a clock."""
    place = node.bounds and (round(node.bounds.y), round(node.bounds.height))
    states = tuple(state for state in node.states if state != "focused")
    return node.role, len(node.name), len(node.value), states, place, tuple(map(shape_of, node.children))
