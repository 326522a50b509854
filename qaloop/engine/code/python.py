"""The statements, functions and routes of a Python file."""

import ast
import warnings
from collections.abc import Iterable, Iterator

from qaloop.core.code import Function, Outline, Route

METHODS = ("get", "post", "put", "patch", "delete")
DECORATORS = (*METHODS, "route", "api_route", "websocket")
"""As in Flask and FastAPI."""
TABLE_ENTRIES = ("path", "re_path", "url", "Route", "add_route", "add_api_route", "add_url_rule")
"""As in Django and Starlette."""


class PythonFile:
    def __init__(self, name: str, source: bytes) -> None:
        """Raises `SyntaxError` or `ValueError` for what this Python cannot read."""
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        self._name = name
        self._pieces: dict[int, str] = {}
        """By each line of a statement."""
        self._positions: set[str] = set()
        self._functions: set[Function] = set()
        self._routes: set[Route] = set()
        self._read(module, "")
        self.outline = Outline(
            file=name,
            positions=frozenset(self._positions),
            functions=frozenset(self._functions),
            routes=frozenset(self._routes),
        )

    def reached(self, lines: Iterable[int]) -> Iterator[str]:
        return filter(None, map(self._pieces.get, lines))

    def _read(self, parent: ast.AST, scope: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.stmt) and _runs(node, parent):
                self._positions.add(str(node.lineno))
                lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                self._pieces |= dict.fromkeys(lines, f"{self._name}:{node.lineno}")
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self._read_function(node, scope + node.name)
            elif isinstance(node, ast.Call) and _last_name(node.func) in TABLE_ENTRIES:
                pattern, handler = _first_text(node), next(filter(None, map(_handler, node.args)), "")
                if pattern is not None and handler:
                    self._routes.add(Route(pattern=pattern or "/", line=node.lineno, handler=handler))
            is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            self._read(node, f"{scope}{getattr(node, 'name', '')}." if is_scope else scope)

    def _read_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, name: str) -> None:
        first = next((each for each in node.body if _runs(each, node)), None)
        if not first or first.lineno == node.lineno:  # Its line runs when it is defined, too.
            return
        self._functions.add(Function(name=name, line=node.lineno, entry=str(first.lineno)))
        for call in node.decorator_list:
            if isinstance(call, ast.Call) and (kind := _last_name(call.func)) in DECORATORS:
                address = _first_text(call) or ""
                if address.startswith("/"):
                    pattern = f"{kind.upper()} {address}" if kind in METHODS else address
                    self._routes.add(Route(pattern=pattern, line=call.lineno, handler=name))


def _runs(statement: ast.stmt, parent: ast.AST) -> bool:
    """Docstrings and declarations leave no trace."""
    if isinstance(statement, ast.AnnAssign) and not statement.value:
        return isinstance(parent, ast.ClassDef)
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not (is_docstring or isinstance(statement, ast.Global | ast.Nonlocal))


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _first_text(call: ast.Call) -> str | None:
    constants = (each.value for each in call.args if isinstance(each, ast.Constant))
    return next((each for each in constants if isinstance(each, str)), None)


def _handler(node: ast.expr) -> str:
    """Looks through `View.as_view()` and wrappers such as `login_required(view)`."""
    if not isinstance(node, ast.Call):
        return _last_name(node)
    if isinstance(node.func, ast.Attribute) and node.func.attr == "as_view":
        return _last_name(node.func.value)
    return _handler(node.args[0]) if node.args and _last_name(node.func) != "include" else ""
