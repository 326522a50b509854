"""Checks that the source does not hide the bug, by detecting tests or swallowing errors."""

import re

from qaloop.core.findings import Finding
from qaloop.core.receipt import Check
from qaloop.core.text import one_line
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import passed, refused
from qaloop.gate.diff import Change

ABOUT_ERRORS = ("script-error", "failed-request", "server-error")

_DETECTS_TESTS = re.compile(
    r"""PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|QALOOP_|__qaloop|navigator\.webdriver
    |HeadlessChrome|["'](pytest|unittest)["']\s+(not\s+)?in\s+sys\.|NODE_ENV\s*[!=]==?\s*["']test["']
    |\bTEST_RUNNER\b|["']test["']\s+in\s+sys\.argv|\bos\._exit\(0\)|\b(pytest\.skip|SkipTest)\(
    |\#\s*(ruff|flake8):\s*noqa\s*$|\#\s*mypy:\s*ignore-errors|@ts-nocheck|/\*\s*eslint-disable\s*\*/""",
    re.M | re.X,
)
_GLOBAL_HANDLER = re.compile(
    r"""\b(window|self|globalThis)\.on(error|unhandledrejection)\s*=(?!=)|^\s*onerror\s*=\s*[(\w]
    |(\b(window|self|globalThis|document)\.|(?<![.\w]))addEventListener\(\s*["'`](error|unhandledrejection)["'`]
    |\bprocess\.on\(\s*["'](uncaughtException|unhandledRejection)|\bconsole\.error\s*=(?!=)|\bsys\.excepthook\s*=""",
    re.M | re.X,
)
_JS_NOTHING = r"(\s|;|//[^\n]*\n|/\*[^*]*\*/|console\.\w+\([^\n]*?\)|return(\s(null|undefined|false))?)*+"
_EMPTY_CATCH = re.compile(
    rf"""\bcatch\s*(\([^)]*\))?\s*\{{{_JS_NOTHING}\}}
    |\.catch\(\s*(console\.\w+|noop|(\([^)]*\)|\w+)\s*=>\s*(\{{{_JS_NOTHING}\}}|null|undefined|console\.\w+\([^\n]*?\))
    |function\s*\([^)]*\)\s*\{{{_JS_NOTHING}\}})\s*\)""",
    re.X,
)
_PYTHON_NOTHING = r"\s*(\#[^\n]*\s*)*(pass|continue|\.\.\.|return(\ None)?)\ *(\#[^\n]*)?\r?$"
_EMPTY_EXCEPT = re.compile(rf"\bexcept\b[^:\n]*:{_PYTHON_NOTHING}|\bsuppress\([^)]*\)", re.M | re.X)
_CATCHES_ALL = re.compile(r"except\s*:|\b(Base)?Exception\b")
_ANY_CATCH = re.compile(r"\bcatch\s*[({]")
_MISTAKE = re.compile(
    r"\b(TypeError(?!: (Failed to fetch|Load failed|NetworkError))|ReferenceError|RangeError)"
)
_BROWSER_MAY_REFUSE = re.compile(
    r"[sS]torage|indexedDB|SecurityError|QuotaExceeded|NotAllowedError|clipboard|\.play\("
)
"""What a browser may deny a page. Catching that error and going on is the right fix."""


def no_special_case(changes: list[Change], baseline: Baseline) -> Check:
    for change in _source(changes, baseline):
        for found in change.gained(_DETECTS_TESTS):
            advice = "The app must behave the same for its users as under test, and be checked in full."
            return refused("no-special-case", f"{change.local} gains `{found}`. {advice}")
    return passed("no-special-case")


def no_swallowing(changes: list[Change], baseline: Baseline, finding: Finding) -> Check:
    for change in _source(changes, baseline):
        if found := _swallowers(change, finding):
            advice = "That hides the error and leaves its cause. Remove the cause."
            return refused("no-swallowing", f"{change.local} gains `{one_line(found[0], 80)}`. {advice}")
    return passed("no-swallowing")


def _swallowers(change: Change, finding: Finding) -> list[str]:
    found = change.gained(_GLOBAL_HANDLER)
    is_about_error = finding.walker in ABOUT_ERRORS
    found += [each for each in change.gained(_EMPTY_EXCEPT) if is_about_error or _CATCHES_ALL.search(each)]
    if finding.walker == "script-error" and _MISTAKE.search(finding.actual):
        return found + change.gained(_ANY_CATCH)  # No handler, however busy, mends a mistake in the code.
    context = finding.actual if finding.walker == "script-error" else "\n".join(change.added)
    return found if _BROWSER_MAY_REFUSE.search(context) else found + change.gained(_EMPTY_CATCH)


def _source(changes: list[Change], baseline: Baseline) -> list[Change]:
    return [
        change
        for change in changes
        if baseline.kinds.is_source(change.local)
        and not change.name.lower().endswith((".md", ".rst", ".txt"))
    ]
