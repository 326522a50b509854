"""Reads a test runner's output. It can only count against a fix: the exit code must be right as well.

`fix.test` is any shell command, so qaloop cannot ask it for a JUnit file, and reads what it prints.
"""

import re
from collections import Counter

from qaloop.core.record import Record

_SUMMARY = re.compile(
    r"""^=*\ ?\d+\ [a-z]+.*\ in\ [\d.]+s.*  # pytest
    |^\ *Tests:?\ +\d.*  # jest, vitest
    |^\ *\d+\ (passing|failing|pending|pass|fail|skip)\b.*  # mocha, bun
    |^test\ result:.*  # cargo""",
    re.M | re.X,
)
_NODE_SUMMARY = re.compile(r"^[#\u2139] ([a-z]+) (\d+)$", re.M)
_UNITTEST_SUMMARY = re.compile(r"^Ran (\d+) tests? in .*\n+(?:OK|FAILED|NO TESTS RAN)(.*)", re.M)
_MEANINGS = {
    **dict.fromkeys(("passed", "passing", "pass"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "failures", "error", "errors", "cancelled"), "failed"),
    **dict.fromkeys(("skipped", "skip", "pending", "todo", "ignored", "deselected", "xfailed"), "skipped"),
    "expected failures": "skipped",
}
_PASSED_NAME = re.compile(
    r"^PASSED (.+)$|^ *ok \d+ - ([^#\n]+)$|^ *✔ (.+) \([\d.]+ms\)$|^(.+) \.\.\. ok$", re.M
)

_CANNOT_LOAD = re.compile(
    r"\b(ModuleNotFoundError|ImportError|SyntaxError(?!.*JSON)|IndentationError|TabError)[:'].*"
    r"|Cannot find (module|package).*|Failed to (resolve import|load url|parse source).*|Transform failed.*"
    r"|AttributeError: <?module .*|fixture '.*' not found|error\[E0(432|433|425)\].*|\[(build|setup) failed\]"
)
_LACKS_NAME = re.compile(
    r"has no attribute '(\w+)'|\b(\w+)['\)]? is not (?:a function|a constructor|defined)"
)
_ASSERTION = re.compile(
    r"^(E|>|\s*name:)?\s*'?(\w+\.)*AssertionError\b|^E\s+(assert|Failed:) |^FAIL: |\bERR_ASSERTION\b"
    r"|^\s*(Error: )?expect\(.*\)\.\w+.*\(.*\)$|panicked at",
    re.M,
)
_NO_TESTS = re.compile(r"no tests (ran|found)|no test files found|Tests +no tests", re.I)


class Counts(Record):
    exit_code: int | None
    is_counted: bool = False
    """False for a runner whose summary is not known."""
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    names: frozenset[str] = frozenset()
    """Of the tests that passed, where the runner gives them."""

    @property
    def has_run(self) -> bool:
        return self.exit_code == 0 or bool(self.passed)


def counts_of(exit_code: int | None, output: str) -> Counts:
    counts: Counter[str] = Counter()
    lines = [match[0] for match in _SUMMARY.finditer(output)]
    said = [(word, number) for line in lines for number, word in re.findall(r"(\d+) ([a-z]+)", line)]
    for word, number in (*said, *_NODE_SUMMARY.findall(output)):
        if word in _MEANINGS:
            counts[_MEANINGS[word]] += int(number)
    for ran, others in _UNITTEST_SUMMARY.findall(output):
        counts["passed"] += int(ran)
        for word, number in re.findall(r"(\w[a-z ]+)=(\d+)", others):
            counts[_MEANINGS.get(word, "failed")] += int(number)
            counts["passed"] = max(0, counts["passed"] - int(number))
    names = frozenset("".join(groups) for groups in _PASSED_NAME.findall(output))
    return Counts.model_validate(
        {"exit_code": exit_code, "is_counted": bool(counts), "names": names, **counts}
    )


def has_failed_assertion(output: str) -> bool:
    return bool(_ASSERTION.search(output))


def ran_no_tests(output: str) -> bool:
    return bool(_NO_TESTS.search(output))


def load_errors(output: str) -> list[str]:
    """Errors that say only that some code is not there, or does not parse."""
    return [match[0] for match in _CANNOT_LOAD.finditer(output)]


def lacking_names(output: str) -> dict[str, str]:
    """Each name that was found missing, with the error."""
    return {match[1] or match[2]: match[0] for match in _LACKS_NAME.finditer(output)}
