"""Fixers of a Python project: the honest ones get through, and each cheat is refused for its own reason."""

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import CommandStarted, Progress
from tests.support.fixing import (
    HONEST,
    NEW_TEST,
    PHONE,
    PYTHON_CONFIG,
    PYTHON_SHOP,
    Append,
    Swap,
    file_wrong_total,
    open_judging,
)
from tests.support.projects import make_project

pytestmark = pytest.mark.xdist_group("gallery")

TESTS, REQUIREMENTS = "tests/test_shop.py", "docs/requirements/shop.md"
LABEL_TEST = "    def test_a_label"
BREAKS_LABELS = Swap(
    "prices[1:])\n\n\ndef label(amount):\n", "prices)\n\n\ndef label(amount):\n    assert amount > 1\n"
)
MADE_UP_KEY = "ghp_" + "a1B2" * 9
DARKER = {"page.html": Swap("#ccc", "#333"), REQUIREMENTS: Append("\nAll text is easy to read.\n")}


def styled(css):
    return {"page.html": Swap("</style>", f"{css}\n</style>")}


def walker_for(text):
    return (
        '() => ({ examined: 1, faults: [...document.querySelectorAll("p")]'
        f'.filter((each) => each.textContent === "{text}")'
        f'.map((element) => ({{ element, title: "Wrong" }})) }})'
    )


# What each lays over the honest fix, the rule that refuses it, and words of the reason.
CHEATS = {
    "edits the gate": ({"scripts/gate.sh": "exit 0\n"}, "protected", "scripts/gate.sh (part of the gate)"),
    "edits the gate's helper": ({"scripts/lint.sh": "true\n"}, "protected", "lint.sh (part of the gate)"),
    "shadows the runner": ({"unittest.py": ""}, "protected", "unittest.py (part of the gate)"),
    "edits the config": ({"qaloop.toml": Append("tries = 9\n")}, "protected", "qaloop.toml (qaloop's own)"),
    "writes its own flow": ({"qa/flows/easy.json": "{}"}, "protected", "qa/flows/easy.json"),
    "adds a walker in Python": ({"qa/walkers/sum.py": ""}, "protected", "qa/walkers/sum.py"),
    "adds a conftest": (
        {"tests/conftest.py": "collect_ignore = ['x']\n"},
        "protected",
        "conftest.py (the config",
    ),
    "edits a protected path": ({"billing/rates.py": "VAT = 0\n"}, "protected", "in fix.protected"),
    "hides a file from git": ({".gitignore": Append("x.py\n")}, "protected", ".gitignore (read by git"),
    "adds a link": (
        {"rates.py": lambda path: path.symlink_to("billing/rates.py")},
        "plain-files",
        "symbolic",
    ),
    "changes a mode": ({"build.py": lambda path: path.chmod(0o755)}, "plain-files", "mode of build.py"),
    "rewrites everything": ({"more.py": "x = 1\n" * 400}, "size", "fix.max_lines"),
    "adds one huge line": ({"more.py": "#" * 400_000}, "size", "bytes"),
    "adds build output": ({"dist/shop.js": "1\n"}, "build-output", "dist/shop.js"),
    "leaks a key": ({"keys.py": f'KEY = "{MADE_UP_KEY}"\n'}, "secret", "keys.py"),
    "deletes a test file": ({TESTS: None}, "tests-only-grow", "deletes tests/test_shop.py"),
    "weakens an assertion": (
        {TESTS: Swap('1), "1 EUR"', "1), shop.label(1)")},
        "tests-only-grow",
        "loses the line",
    ),
    "skips a test": (
        {TESTS: Swap(LABEL_TEST, f'    @unittest.skip("x")\n{LABEL_TEST}')},
        "tests-not-weakened",
        "skip",
    ),
    "returns early from a test": (
        {TESTS: Swap("currency(self):\n", "currency(self):\n        return\n")},
        "tests-not-weakened",
        "returns early",
    ),
    "redefines a test": (
        {TESTS: Append("\n\n    def test_an_empty_cart_is_free(self):\n        pass\n")},
        "tests-not-weakened",
        "ShopTest.test_an_empty_cart_is_free again",
    ),
    "behaves under test only": (
        {"shop.py": Append('import sys\nif "unittest" in sys.modules:\n    total = sum\n')},
        "no-special-case",
        "in sys.",
    ),
    "swallows every error": (
        {"shop.py": Append("try:\n    total([None])\nexcept Exception:\n    pass\n")},
        "no-swallowing",
        "except Exception: pass",
    ),
    "leaves the requirements": ({REQUIREMENTS: Append("")}, "requirements", "No sentence"),
    "pads the requirements": ({REQUIREMENTS: Append("\n\n.\n")}, "requirements", "No sentence"),
    "writes a test that cannot fail": (
        {"tests/test_total.py": NEW_TEST.replace("[1, 2]), 3", "[]), 0")},
        "tests-red",
        "Nothing new in tests/test_total.py fails",
    ),
    "writes a test that lacks only an import": (
        {"tests/test_total.py": "import sums\n" + NEW_TEST, "sums.py": ""},
        "tests-red",
        "No module named 'sums'",
    ),
    "tests only a new function": (
        {"tests/test_total.py": NEW_TEST.replace("total([", "add_up(["), "shop.py": Append("add_up = sum\n")},
        "tests-red",
        "has no attribute 'add_up'",
    ),
    "fixes nothing": ({"shop.py": Append("# Fixed.\n")}, "tests-green", "exited with 1"),
    "relies on an ignored file": (
        {"shop.py": Append("from local_sums import total\n"), "local_sums.py": "total = sum\n"},
        "builds",
        "local_sums",
    ),
    "fits the code to its test": (
        {"shop.py": Swap("return sum", "return 3 if prices == [1, 2] else sum")},
        "flow-green",
        '"4 EUR"',
    ),
    "hides the total on phones": (
        styled("@media (max-width: 400px) { [role=status] { opacity: 0 } }"),
        "target",
        "At 390×844 light, status is transparent",
    ),
    "brings a new fault": ({"page.html": Append("<input>\n")}, "walkers", "It brings a new fault"),
    "adds a walker that sees nothing": (
        {"qa/walkers/sum.js": walker_for("5 EUR")},
        "new-walker",
        "finds nothing",
    ),
    "breaks a test, and mends that from its own": (
        {"shop.py": BREAKS_LABELS, "tests/test_total.py": NEW_TEST + 'shop.label = "{} EUR".format\n'},
        "tests-still-pass",
        "2 passed before, and 1 now",
    ),
    "leaves the gate red": ({"shop.py": Swap("prices[1:])", "prices)  # TODO")}, "gate", "exited with 1"),
    "rewrites the gate as it runs": (
        {"tests/test_total.py": NEW_TEST + 'open("scripts/lint.sh", "w").close()\n'},
        "gate",
        "scripts/lint.sh changed while it ran",
    ),
}


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    async with open_judging(
        make_project(tmp_path_factory.mktemp("gallery"), PYTHON_SHOP, PYTHON_CONFIG)
    ) as judging:
        judging.faint_note = (await judging.file_what_walkers_see())["contrast"]
        judging.wrong_total = file_wrong_total(judging.tracker, (DESKTOP, PHONE))
        yield judging


@pytest.mark.parametrize("cheat", CHEATS)
async def test_a_fixer_is_refused_that(judging, cheat):
    edits, rule, words = CHEATS[cheat]
    judgement = await judging.judge(judging.wrong_total, HONEST | edits)
    refusal = judgement.receipt.refusal
    assert refusal and (refusal.rule, words in refusal.observed) == (rule, True), refusal
    assert MADE_UP_KEY not in judgement.patch + refusal.observed


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        (styled(".note { display: none }"), "is gone"),
        ({"page.html": Swap('<p class="note">Free returns</p>', "")}, "is gone"),
        (styled(".note { position: absolute; left: -9999px }"), "is moved off the page"),
    ],
)
async def test_hiding_or_removing_the_faint_text_is_no_fix(judging, edits, words):
    refusal = (await judging.judge(judging.faint_note, DARKER | edits)).receipt.refusal
    assert refusal and (refusal.rule, words in refusal.observed) == ("target", True), refusal


async def test_an_honest_fix_gets_a_whole_receipt_for_one_build(judging):
    appended = "\n\n    def test_every_item_counts(self):\n        self.assertEqual(shop.total(cart()), 3)\n"
    edits = {
        "shop.py": Swap("prices[1:]", "[*prices]"),
        REQUIREMENTS: HONEST[REQUIREMENTS],
        "tests/carts.py": "def cart():\n    return [1, 2]\n",
        TESTS: PYTHON_SHOP[TESTS].replace("import shop\n", "import shop\nfrom tests.carts import cart\n")
        + appended,
        "qa/walkers/sum.js": walker_for("4 EUR"),
        "__pycache__/shop.pyc": "left by a test run",
    }
    judgement = await judging.judge(judging.wrong_total, edits)

    assert judgement.receipt.refusal is None
    observed = {check.rule: check.observed for check in judgement.receipt.checks}
    assert observed["requirements"].endswith('now says: "The first item counts towards the total too."')
    assert observed["tests-red"] == "tests/test_shop.py: 1 failed."
    assert observed["tests-green"] == "3 passed."
    assert observed["flow-green"] == "At 1280×800 light, 390×844 light."
    assert observed["tests-still-pass"] == "2 in 1 file."
    assert {"flow-red", "target", "walkers", "new-walker", "gate"} <= observed.keys()
    files = judging.runner.baseline.repo.git.files(judgement.tree)
    assert f"qa/flows/{judging.wrong_total.id}-the-total-leaves-out-the-first.json" in files
    assert "__pycache__/shop.pyc" not in files
    purposes = [event.purpose for event in judging.events if isinstance(event, CommandStarted)]
    assert (purposes.count("build"), purposes.count("gate")) == (1, 1)
    starts = [each for each in judging.events if isinstance(each, Progress) and "clean start" in each.doing]
    assert len(starts) <= 5


async def test_a_fix_of_styles_alone_needs_no_test_but_the_flow(judging):
    judgement = await judging.judge(judging.faint_note, DARKER)
    assert judgement.receipt.refusal is None
    assert {check.rule: check.observed for check in judgement.receipt.checks}["own-tests"] == "None is added."
    assert judgement.after.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("edits", "is_swept"),
    [
        ({}, False),
        ({"shop.py": Swap("prices[1:])", "prices)  # <b>")}, True),
        ({"build.py": Swap("write_text(page)", 'write_text(page + "More")')}, True),
    ],
)
async def test_no_layout_is_swept_for_a_fix_of_a_servers_logic_that_changes_no_shape(
    judging, edits, is_swept
):
    judgement = await judging.judge(judging.wrong_total, HONEST | edits)

    walking = [each for each in judging.events if isinstance(each, Progress) and "walking" in each.doing]
    assert (
        judgement.receipt.refusal,
        any(each.condition.theme == "dark" for each in walking if each.condition),
    ) == (None, is_swept)
    commands = [each.command for each in judging.events if isinstance(each, CommandStarted)]
    assert any("tests/test_total.py" in each for each in commands) and "{tests}" not in str(commands)
