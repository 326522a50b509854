"""What one word of a shell command stands for, as far as that can be told without running anything."""

import re
from dataclasses import dataclass

from tree_sitter import Node

HOME = "/~"
TEMP = "/$TMPDIR"
"""Stand for folders that depend on who runs the command. Neither is in a work tree."""

_VARIABLES = {"HOME": HOME, "TMPDIR": TEMP, "PWD": "."}
_BRACES = re.compile(r"\{.*(,|\.\.).*\}")
_LITERAL = ("word", "number", "test_operator", "variable_name", "$", "==", "=~")


@dataclass(frozen=True)
class Word:
    text: str
    is_known: bool = True
    """False where the shell works it out as it runs; `text` is then as it was written."""


def source_of(node: Node) -> str:
    return (node.text or b"").decode()


def word_of(node: Node) -> Word:
    written = source_of(node)
    text = _value(node)
    if text is None or _BRACES.search(_unquoted(node)):
        return Word(written, is_known=False)
    return Word(re.sub(r"^~[^/]*", HOME, text) if written.startswith("~") else text)


def _value(node: Node) -> str | None:
    written = source_of(node)
    match node.type:
        case kind if kind in _LITERAL:
            return re.sub(r"\\(.)", r"\1", written)
        case "raw_string":
            return written[1:-1]
        case "simple_expansion" | "expansion":
            return _VARIABLES.get(written.strip("${}"))
        case "string":
            return _in_quotes(node)
        case "concatenation" | "command_name":
            parts = [_value(child) for child in node.children]
            return None if None in parts else "".join(part or "" for part in parts)
    return None


def _in_quotes(node: Node) -> str | None:
    text = source_of(node)[1:-1]
    for child in node.named_children:
        if child.type != "string_content":
            if (value := _value(child)) is None:
                return None
            text = text.replace(source_of(child).strip(), value, 1)
    return re.sub(r'\\([$`"\\])', r"\1", text.replace("\\\n", ""))


def _unquoted(node: Node) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_unquoted, node.children))
    return source_of(node) if node.type == "word" else ""
