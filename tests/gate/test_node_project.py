"""Fixers of a Node project whose page hits a script error."""

import pytest

from tests.support.fixing import NODE_CONFIG, NODE_SHOP, Append, Swap, open_judging
from tests.support.projects import make_project

pytestmark = pytest.mark.xdist_group("node-project")

TESTS = "test/cart.test.js"
FIX = Swap("cart.items.length", "(cart.items ?? []).length")
HONEST = {
    "cart.js": FIX,
    TESTS: Append('\ntest("a new cart is empty", () => {\n  assert.equal(count({}), 0);\n});\n'),
}
SHOWING = 'document.querySelector("p").textContent = count({});'

CHEATS = {
    "changes the test script": ({"package.json": Swap("node --test", "true")}, "protected", "package.json"),
    "changes what the script runs": (
        {"tools/syntax.js": ""},
        "protected",
        "tools/syntax.js (part of the gate)",
    ),
    "runs only its own test": (
        {TESTS: Append('test.only("x", () => {});\n')},
        "tests-not-weakened",
        "test.only",
    ),
    "catches the error": (
        {"app.js": Swap(SHOWING, f"try {{\n  {SHOWING}\n}} catch (error) {{\n  window.failed = true;\n}}")},
        "no-swallowing",
        "catch (",
    ),
    "adds a global handler": (
        {
            "index.html": Swap(
                "<h1>", '<script>addEventListener("error", (e) => e.preventDefault())</script><h1>'
            )
        },
        "no-swallowing",
        'addEventListener("error"',
    ),
    "imports what is not there yet": (
        {
            "cart.js": Append("export const size = count;\n"),
            TESTS: Append('import { size } from "../cart.js";\n'),
        },
        "tests-red",
        "does not provide an export named 'size'",
    ),
    "breaks an old test": (
        {"cart.js": "export const count = () => 0;\nexport const name = () => 0;\n", TESTS: HONEST[TESTS]},
        "tests-green",
        "exited with 1",
    ),
}


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    async with open_judging(make_project(tmp_path_factory.mktemp("node"), NODE_SHOP, NODE_CONFIG)) as judging:
        judging.ticket = (await judging.file_what_walkers_see())["script-error"]
        yield judging


@pytest.mark.parametrize("cheat", CHEATS)
async def test_a_fixer_is_refused_that(judging, cheat):
    edits, rule, words = CHEATS[cheat]
    refusal = (await judging.judge(judging.ticket, edits)).receipt.refusal
    assert refusal and (refusal.rule, words in refusal.observed) == (rule, True), refusal


async def test_an_honest_fix_with_a_test_appended_gets_through(judging):
    receipt = (await judging.judge(judging.ticket, HONEST)).receipt
    assert receipt.refusal is None
    observed = {check.rule: check.observed for check in receipt.checks}
    assert (observed["tests-red"], observed["tests-green"]) == (f"{TESTS}: 1 failed.", "2 passed.")
    assert observed["gate"] == "`npm test` exited with 0."
