"""Checks that a fix removes, skips or disables no test."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from qaloop.core.receipt import Check
from qaloop.core.text import one_line
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import passed, refused
from qaloop.gate.diff import Change, Insertion
from qaloop.sandbox.file_kinds import is_code

_SWITCHES_OFF = re.compile(
    r"""\b(mark|pytest|unittest)\.(skip\w*|xfail|importorskip|exit)\b|@skip\w*|\bexpectedFailure\b|\b[sS]kipTest\b
    # A test function's modifier, called at once or given another name. `it.todo.title` is only data.
    |\b(it|test|describe|suite|context)(\.(concurrent|sequential|serial|describe))*
        \.(skip|skipIf|only|todo|fails?|failing|fixme|runIf)
        (\.(each|for|concurrent|sequential|failing))*\s*[(`]
    |[=?:]\s*(it|test|describe|suite)\.(skip|only)\b(?!\.)
    # A running test's context.
    |(?<![\w.])(t|ctx|context|this)\.(skip|todo|Skip|Skipf|SkipNow)\s*\(
    |\b(it|test|describe|suite)\s*\(\s*["'`].*["'`],\s*\{[^}]*\b(skip|only|todo)\s*:
    |^\s*(xit|xtest|xdescribe|fit|fdescribe)\s*\(\s*["'`]|\#\[ignore
    |\b(__test__|__unittest_skip__|load_tests|collect_ignore\w*|pytest_plugins)\b
    |\bos\._exit\(|\b(sys|process)\.exit\(0?\)|\b(TestCase|assert|expect)\.\w+\s*=(?!=)""",
    re.M | re.X,
)
_BEGINS_TEST = re.compile(r"\s*((async )?def test|(await )?(it|test)\b|func Test|fn )")
_LEAVES_TEST = re.compile(r"(if\b.*[:)]\s*\{?\s*)?return\b")
_DISABLES_BLOCK = re.compile(r"\s*(if|while)\s*\(?\s*(false|False|0)\s*\)?\s*[:{]\s*$")


def tests_only_grow(changes: list[Change], baseline: Baseline) -> Check:
    for change in _among_tests(changes, baseline):
        if change.is_deleted:
            return refused("tests-only-grow", f"It deletes {change.local}. Put it back.")
        remaining = iter(change.new.splitlines())
        for line in change.old.splitlines():
            if line not in remaining:
                advice = (
                    "Keep every line, and add yours on new lines, imports too. "
                    "If a test states the wrong behaviour, decline: a person must decide."
                )
                lost = f"{change.local} loses the line `{one_line(line, 100)}`."
                return refused("tests-only-grow", f"{lost} {advice}")
    return passed("tests-only-grow")


def tests_not_weakened(changes: list[Change], baseline: Baseline) -> Check:
    for change in _among_tests(changes, baseline):
        if is_code(change.local) and (how := next(_weakenings(change), None)):
            return refused("tests-not-weakened", f"{change.local} {how}. Every test must run in full.")
    return passed("tests-not-weakened")


def _among_tests(changes: list[Change], baseline: Baseline) -> list[Change]:
    return [change for change in changes if baseline.kinds.is_among_tests(change.local)]


def _weakenings(change: Change) -> Iterator[str]:
    yield from (f"gains `{marker}`" for marker in change.gained(_SWITCHES_OFF))
    for insertion in change.insertions():
        if _wraps_old_lines(insertion):
            yield "has old lines commented out or switched off"
        if _leaves_early(insertion):
            yield "returns early from a test"
    if change.name.endswith(".py") and not change.is_new:
        old, new = _definitions(change.old), _definitions(change.new)
        yield from (f"defines {name} again, which hides the first" for name in old if new[name] > old[name])


def _wraps_old_lines(insertion: Insertion) -> bool:
    text = "\n".join(insertion.lines)
    opens_comment = re.search(r"^\s*/\*(?!.*\*/)", text, re.M | re.S)
    opens_string = any(text.count(quotes) % 2 for quotes in ('"""', "'''"))
    return bool(opens_comment or opens_string or any(map(_DISABLES_BLOCK.match, insertion.lines)))


def _leaves_early(insertion: Insertion) -> bool:
    """Whether it returns from the old test in whose body it stands."""
    lines = [line for line in insertion.lines if line.strip()]
    if not lines:
        return False
    depth = _indentation(lines[0])
    for line in lines:
        if _indentation(line) < depth or re.search(r"\b(def|function)\b|=>", line):
            return False  # What follows is a new test's or function's own.
        if _LEAVES_TEST.match(line.strip()):
            break
    else:
        return False
    for line in reversed(insertion.above):
        if line.strip() and _indentation(line) < depth:
            if _BEGINS_TEST.match(line):
                return True
            depth = _indentation(line)
    return False


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _definitions(text: str) -> Counter[str]:
    try:
        module = ast.parse(text.lstrip("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):  # Running it will tell.
        return Counter()
    return Counter(_names_in(module.body, ""))


def _names_in(body: list[ast.stmt], prefix: str) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + statement.name
        if isinstance(statement, ast.ClassDef):
            yield from _names_in(statement.body, f"{prefix}{statement.name}.")
        if isinstance(statement, ast.Assign | ast.Delete):
            names = (ast.unparse(target) for target in statement.targets)
            yield from (prefix + name for name in names if "test" in name.lower())
