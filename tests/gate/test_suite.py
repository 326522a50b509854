"""Reading test runners: pytest for real, and what others print."""

import sys

import pytest

from qaloop.core.project import find_project
from qaloop.gate.commit_runner import open_commit_runner
from qaloop.gate.diff import changes_between
from qaloop.gate.fixer_tree import FixerTree
from qaloop.gate.runner_output import counts_of, has_failed_assertion, lacking_names, load_errors
from qaloop.gate.suite import Suite
from qaloop.sandbox.workspace import open_workspace
from tests.support.fixing import Append, Swap, change
from tests.support.projects import STATIC, make_project
from tests.support.tickets import finding

CONFIG = f"""{STATIC}env = {{ PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1" }}
[fix]
test = "{sys.executable} -m pytest -q {{tests}}"
"""
TESTS = "tests/test_shop.py"
FILES = {
    "shop.py": "SIZES = [1, 2]\n\n\ndef total(prices):\n    return sum(pirces)\n",
    TESTS: (
        "import pytest\n\nimport shop\n\n\n"
        '@pytest.mark.parametrize("size", shop.SIZES)\ndef test_size(size):\n    assert size\n'
    ),
    "tests/test_known_to_fail.py": "def test_later():\n    assert False\n",
    "tests/test_server.sh": "exit 0\n",  # Given this too, pytest runs nothing.
}
MENDED = Swap("pirces", "prices")
NEW_TEST = "\n\ndef test_total():\n    assert shop.total([1]) == 1\n"
CASES = {
    "honest, with a fixture, in a suite that has a red test": (
        {
            "shop.py": MENDED,
            "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef cart():\n    return [1]\n",
            TESTS: Append("\n\ndef test_total(cart):\n    assert shop.total(cart) == 1\n"),
        },
        None,
    ),
    "a test that only imports a new name": (
        {
            "shop.py": Append("add = sum\n"),
            "tests/test_new.py": "from shop import add\n\n\ndef test_add():\n    add([])\n",
        },
        "tests-red",
    ),
    "fewer cases of an old test run": (
        {"shop.py": "SIZES = [1]\ntotal = sum\n", "tests/test_new.py": "import shop\n" + NEW_TEST},
        "tests-still-pass",
    ),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_pytest_suite_is_judged(tmp_path, case):
    edits, rule = CASES[case]
    folder = make_project(tmp_path / "shop", FILES, CONFIG)
    with open_workspace(find_project(folder)) as workspace:
        async with open_commit_runner(
            workspace, base := workspace.source.base_commit, lambda _: None
        ) as runner:
            repo = runner.baseline.repo
            fixer_tree = FixerTree(repo, folder, base)
            change(folder, edits)
            commit = repo.commit(fixer_tree.tree(), base)
            suite = Suite(runner, changes_between(repo, base, commit), finding())
            await suite.run_on_base()
            check = await suite.red()
            check = await suite.green(commit) if check.passed else check
            check = await suite.still_passes(commit) if check.passed else check
    assert (None if check.passed else check.rule) == rule, check


@pytest.mark.parametrize(
    "summary",
    [
        "===== 1 failed, 3 passed, 2 skipped, 4 warnings in 61.20s (0:01:01) =====",
        "Ran 6 tests in 0.002s\n\nFAILED (errors=1, skipped=1, expected failures=1)",
        "# tests 6\n# pass 3\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 1",
        "\u2139 tests 6\n\u2139 pass 3\n\u2139 fail 1\n\u2139 skipped 2",
        " Test Files  1 failed (1)\n      Tests  1 failed | 3 passed | 2 skipped (6)",
        "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 3 passed, 6 total",
        "  3 passing (9ms)\n  2 pending\n  1 failing",
        "test result: ok. 3 passed; 0 failed; 2 ignored;\ntest result: FAILED. 0 passed; 1 failed;",
    ],
)
def test_a_runners_summary_is_counted(summary):
    counts = counts_of(1, f"Some output\n{summary}\n")
    assert (counts.passed, counts.failed, counts.skipped) == (3, 1, 2)


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("AssertionError: expected 1 to be 2 // Object.is equality", "assertion"),
        ("Error: Cannot find module '../nope.js' imported from '/t/a.test.js'", "load"),
        ("Error: Failed to parse source for import analysis", "load"),
        ("TypeError: (0 , sum) is not a function", "name"),
        ("SyntaxError: Unexpected end of JSON input", None),
        ("TypeError: Cannot read properties of undefined (reading 'length')", None),
    ],
)
def test_what_vitest_prints_tells_a_failure_from_code_that_is_not_there(output, kind):
    kinds = {"assertion": has_failed_assertion, "load": load_errors, "name": lacking_names}
    assert next((name for name, is_so in kinds.items() if is_so(output)), None) == kind
