"""The statements, branches, functions and routes of a script, and which of them V8 saw run."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from qaloop.core.script_runs import FunctionRun

NAMED_BY = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
}
METHODS = ("get", "post", "put", "patch", "delete", "all")
GRAMMARS = {
    ".tsx": tree_sitter_typescript.language_tsx,
    **dict.fromkeys((".ts", ".mts", ".vue", ".svelte"), tree_sitter_typescript.language_typescript),
}
LONGEST_NAME = 80
LONGEST_WRITTEN_LINE = 300
"""On average."""


@dataclass(frozen=True)
class Point:
    """Counted from 0, in UTF-16 code units, as V8 and source maps do."""

    line: int
    column: int


@dataclass(frozen=True)
class NamedFunction:
    name: str
    at: Point
    entry: int
    """The index of its first piece."""


@dataclass(frozen=True)
class DeclaredRoute:
    pattern: str
    at: Point
    handler: str


class ParsedScript:
    def __init__(self, text: str, suffix: str = ".js") -> None:
        self._source = text.encode("utf-16-le", errors="replace")
        language, query = _grammar(GRAMMARS.get(suffix, tree_sitter_javascript.language))
        tree = Parser(language).parse(self._source, encoding="utf16le")
        found = QueryCursor(query).captures(tree.root_node)
        starts = {node.start_byte // 2: node for node in found.get("piece", ())}
        self._offsets = sorted(starts)
        self.points = [_point(starts[offset]) for offset in self._offsets]
        self.shape = " ".join(starts[offset].type for offset in self._offsets)
        """The same for two scripts that differ only in the data that a server filled in."""
        self.routes: list[DeclaredRoute] = []
        self.functions: list[NamedFunction] = []
        self._bodies: list[tuple[int, int]] = []
        handlers = dict(self._read_routes(found.get("route", ())))
        for node in sorted(found.get("function", ()), key=lambda node: node.start_byte):
            body = node.child_by_field_name("body") or node
            first, end = self._within(body.start_byte // 2, body.end_byte // 2)
            self._bodies.append((body.start_byte // 2, body.end_byte // 2))
            name = _name_of(node)
            called = handlers.get(node.id) or (name and self._text(name))
            if called and first < end and len(called) <= LONGEST_NAME:
                self.functions.append(NamedFunction(called, _point(name or node), first))
        self._bodies.sort()
        self._source = b""

    def mask(self, functions: Sequence[FunctionRun]) -> bytearray:
        """For each piece, whether it ran. V8 lists only the blocks whose count differs from that around."""
        ran = bytearray(len(self._offsets))

        def mark(start: int, stop: int, has_run: bool) -> None:
            first, end = self._within(start, stop)
            ran[first:end] = (b"\1" if has_run else b"\0") * (end - first)

        for function in functions:
            whole = function["ranges"][0]
            start, stop = whole["startOffset"], whole["endOffset"]
            if whole["count"] and not function["isBlockCoverage"]:  # It was compiled before measuring began.
                mark(start, stop, False)
                if (span := self._within(start, stop))[0] < span[1]:
                    ran[span[0]] = 1
                continue
            for block in function["ranges"]:
                mark(block["startOffset"], block["endOffset"], block["count"] > 0)
            if not whole["count"] and len(function["ranges"]) > 1:
                # It went on after an `await`. V8 then leaves out the functions inside it that did not run.
                first, end = bisect_left(self._bodies, (start,)), bisect_left(self._bodies, (stop,))
                for inner in self._bodies[first:end]:
                    if inner[1] < stop:
                        mark(*inner, False)
        return ran

    def _within(self, start: int, stop: int) -> tuple[int, int]:
        return bisect_left(self._offsets, start), bisect_left(self._offsets, stop)

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode("utf-16-le", errors="replace")

    def _read_routes(self, calls: Sequence[Node]) -> Iterator[tuple[int, str]]:
        """As in `app.get("/items", handler)`. Yields a name for each handler that is written in place."""
        for call in calls:
            callee, arguments = call.named_children[0], call.named_children[-1].named_children
            address, handler = self._text(arguments[0])[1:-1], arguments[-1]
            method = self._text(callee.named_children[-1])
            if method not in METHODS or not address.startswith("/"):
                continue
            pattern = f"{method.upper()} {address}"
            if handler.type in ("arrow_function", "function_expression"):
                self.routes.append(DeclaredRoute(pattern, _point(call), pattern))
                yield handler.id, pattern
            elif handler.type in ("identifier", "member_expression"):
                self.routes.append(DeclaredRoute(pattern, _point(call), self._text(handler).split(".")[-1]))


def is_minified(text: str) -> bool:
    return len(text) > LONGEST_WRITTEN_LINE * (text.count("\n") + 3)


def _name_of(function: Node) -> Node | None:
    if name := function.child_by_field_name("name"):
        return name
    parent = function.parent
    return parent.child_by_field_name(NAMED_BY[parent.type]) if parent and parent.type in NAMED_BY else None


def _point(node: Node) -> Point:
    row, column = node.start_point
    return Point(row, column // 2)


@cache
def _grammar(load: Callable[[], object]) -> tuple[Language, Query]:
    language = Language(load())
    return language, Query(language, Path(__file__).with_suffix(".scm").read_text())
