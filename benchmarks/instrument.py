"""Writes a counter into each block of an installed app, so that any tester's reach can be read from outside.

It shares no code with qaloop's own coverage. A Python server marks a byte in a file in its TMPDIR. A page
prints to the browser's standard output, which makes no request and needs no debugger.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

MOST_BLOCKS = 200_000
HITS = "reach-hits"
BROWSER_FLAG = "--js-flags=--allow-natives-syntax"
PYTHON_START = (
    "import builtins, mmap, os; "
    f"file = os.open(os.path.join(os.environ.get('TMPDIR', '/tmp'), '{HITS}'), os.O_RDWR | os.O_CREAT); "
    f"os.ftruncate(file, {MOST_BLOCKS}); builtins._reach = mmap.mmap(file, 0)\n"
)
"""A line for a `.pth` file."""
SCRIPT_END = """
;function __reach(block) {
  var all = globalThis.__reached || (globalThis.__reached = { seen: new Uint8Array(MOST_BLOCKS), fresh: [] });
  if (all.seen[block]) return;
  all.seen[block] = 1;
  if (all.fresh.push(block) > 1) return;
  Promise.resolve().then(function () {
    all.print = all.print || new Function("text", "%GlobalPrint(text)");
    all.print("REACH " + all.fresh.splice(0).join(" ") + " END\\n");
  });
}
""".replace("MOST_BLOCKS", str(MOST_BLOCKS))


def instrument(file: Path, numbers: Iterator[int]) -> None:
    """A block is a function's body, a branch, a loop's body, or what follows an `if`."""
    mark = _python if file.suffix == ".py" else _script
    file.write_bytes(mark(file.read_bytes(), numbers))


def _python(source: bytes, numbers: Iterator[int]) -> bytes:
    """Only within functions: what runs on import is the same for every tester."""

    def visit(node: ast.AST, is_in_function: bool) -> None:
        is_in_function |= isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for child in ast.iter_child_nodes(node):
            visit(child, is_in_function)
        for field in ("body", "orelse", "finalbody") if is_in_function else ():
            if isinstance(statements := getattr(node, field, None), list):
                setattr(node, field, list(marked(statements)))

    def marked(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        is_due = True
        for statement in statements:
            is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if is_due and not is_docstring:
                yield ast.parse(f"_reach[{next(numbers)}] = 1").body[0]
                is_due = False
            is_due |= isinstance(statement, ast.If)
            yield statement

    module = ast.parse(source)
    visit(module, False)
    return ast.unparse(module).encode()


def _script(source: bytes, numbers: Iterator[int]) -> bytes:
    insertions: list[tuple[int, int, str]] = []
    """The offset, the order at that offset, and the text."""
    nodes = [Parser(Language(tree_sitter_javascript.language())).parse(source).root_node]
    while nodes:
        node = nodes.pop()
        nodes += node.named_children
        for statement in _block_starts(node):
            insertions.append((statement.start_byte, 1, f"__reach({next(numbers)});"))
        for branch in _branches(node):
            insertions += [(branch.start_byte, 2, f"(__reach({next(numbers)}),"), (branch.end_byte, 0, ")")]
    parts, done = [], 0
    for offset, _, text in sorted(insertions):
        parts += [source[done:offset], text.encode()]
        done = offset
    return b"".join([*parts, source[done:], SCRIPT_END.encode()])


def _block_starts(node: Node) -> Iterator[Node]:
    is_case = node.type in ("switch_case", "switch_default")
    block = node.named_children if node.type == "statement_block" else []
    is_due = True
    for statement in node.children_by_field_name("body") if is_case else block:
        is_directive = statement.type == "expression_statement" and statement.children[0].type == "string"
        if is_due and not (is_directive or statement.type == "comment"):
            yield statement
            is_due = False
        is_due |= statement.type == "if_statement"


def _branches(node: Node) -> list[Node]:
    fields = ()
    if node.type == "ternary_expression":
        fields = ("consequence", "alternative")
    elif node.type == "binary_expression" and node.child_by_field_name("operator").type in ("&&", "||", "??"):
        fields = ("right",)
    elif node.type == "arrow_function" and node.child_by_field_name("body").type != "statement_block":
        fields = ("body",)
    return [node.child_by_field_name(field) for field in fields]
