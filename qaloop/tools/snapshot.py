"""The accessibility tree as the text that a model reads."""

import json
from collections.abc import Iterator

from qaloop.core.nodes import Node
from qaloop.core.text import one_line

MAX_CHARACTERS = 12_000


def snapshot_text(tree: Node) -> str:
    text = "\n".join(line for child in tree.children for line in _lines(child, 0))
    if len(text) <= MAX_CHARACTERS:
        return text
    return text[:MAX_CHARACTERS].rpartition("\n")[0] + "\n(The page goes on.)"


def _lines(node: Node, depth: int) -> Iterator[str]:
    is_wrapper = node.role == "generic" and not (node.name or node.value or node.states)
    if not is_wrapper:
        name = f" {json.dumps(one_line(node.name), ensure_ascii=False)}" if node.name else ""
        marks = "".join(f" [{mark}]" for mark in (*node.states, *([f"ref={node.ref}"] if node.ref else [])))
        value = f": {one_line(node.value, 400)}" if node.value else ""
        yield f"{'  ' * depth}- {node.role}{name}{marks}{value}"
    for child in node.children:
        yield from _lines(child, depth + (not is_wrapper))
