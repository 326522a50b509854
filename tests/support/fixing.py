"""A tiny shop with planted bugs, in Python and in Node, and the honest fixes for them."""

import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.core.steps import ExpectText, Goto
from qaloop.core.targets import Target
from qaloop.core.tickets import Proof
from qaloop.engine.run import run_flow
from qaloop.engine.walker_runner import walk_screen
from qaloop.gate.baseline import Baseline
from qaloop.gate.commit_runner import open_commit_runner
from qaloop.gate.diff_checks.run import check_diff
from qaloop.gate.fixer_tree import FixerTree
from qaloop.gate.judge import Judge, Submission
from qaloop.gate.observation import observe
from qaloop.gate.walker_checks import WalkerCheck
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import find_source
from qaloop.sandbox.work_tree import WorkTree
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from tests.support.projects import STATIC, make_project, only_walkers, write_files
from tests.support.site import HEAD
from tests.support.tickets import file_ticket, finding

PHONE = Condition(width=390, height=844)
REQUIREMENTS = "# Shop\n\nPrices are in whole euros.\n\nThe cart's total counts **every**\nitem in it.\n"

FEW_WALKERS = only_walkers("contrast", "unnamed-control", "script-error")
PYTHON_CONFIG = f"""{FEW_WALKERS}
[app]
build = "python3 build.py"
start = "python3 -m http.server {{port}} --bind 127.0.0.1 -d site"
url = "http://127.0.0.1:{{port}}/"

[fix]
gate = "sh scripts/gate.sh"
test = "{sys.executable} -S -m unittest {{tests}}"
requirements = "docs/requirements"
protected = ["billing/"]
"""
PYTHON_SHOP = {
    ".gitignore": "site/\nlocal_*.py\n",
    "shop.py": "def total(prices):\n    return sum(prices[1:])\n\n\n"
    'def label(amount):\n    return f"{amount} EUR"\n',
    "build.py": (
        "from pathlib import Path\n\nimport shop\n\n"
        'page = Path("page.html").read_text().replace("TOTAL", shop.label(shop.total([3, 4])))\n'
        'Path("site").mkdir(exist_ok=True)\nPath("site/index.html").write_text(page)\n'
    ),
    "page.html": HEAD
    + '\n<style>\n.note { color: #ccc }\n</style>\n<h1>Shop</h1>\n<p role="status">TOTAL</p>\n'
    + '<p class="note">Free returns</p>\n<button>Pay</button>\n',
    "billing/rates.py": "VAT = 19\n",
    "docs/requirements/shop.md": REQUIREMENTS,
    "scripts/gate.sh": 'set -e\nsh "$(dirname "$0")/lint.sh" shop.py\npython3 -S -m unittest -q\n',
    "scripts/lint.sh": '! grep -n TODO "$1"\n',
    "tests/__init__.py": "",
    "tests/test_shop.py": (
        "import unittest\n\nimport shop\n\n\nclass ShopTest(unittest.TestCase):\n"
        "    def test_an_empty_cart_is_free(self):\n        self.assertEqual(shop.total([]), 0)\n\n"
        '    def test_a_label_names_the_currency(self):\n        self.assertEqual(shop.label(1), "1 EUR")'
    ),
}


@dataclass(frozen=True)
class Swap:
    old: str
    new: str


@dataclass(frozen=True)
class Append:
    text: str


NEW_TEST = (
    "import unittest\n\nimport shop\n\n\nclass TotalTest(unittest.TestCase):\n"
    "    def test_every_item_counts(self):\n        self.assertEqual(shop.total([1, 2]), 3)\n"
)
HONEST = {
    "docs/requirements/shop.md": Append("\nThe first item counts towards the total too.\n"),
    "tests/test_total.py": NEW_TEST,
    "shop.py": Swap("prices[1:]", "prices"),
}

NODE_CONFIG = (
    FEW_WALKERS
    + """
[app]
start = "python3 -m http.server {port} --bind 127.0.0.1"
url = "http://127.0.0.1:{port}/"

[fix]
gate = "npm test"
test = "node --test {tests}"
"""
)
NODE_SHOP = {
    "package.json": '{"type": "module", '
    '"scripts": {"pretest": "node tools/syntax.js", "test": "node --test"}}\n',
    "tools/syntax.js": 'await import("../cart.js");\n',
    "cart.js": "export const count = (cart) => cart.items.length;\n"
    "export const name = (cart) => cart.name;\n",
    "app.js": 'import { count } from "./cart.js";\ndocument.querySelector("p").textContent = count({});\n',
    "index.html": HEAD + '\n<h1>Shop</h1>\n<p>…</p>\n<script type="module" src="app.js"></script>\n',
    "test/cart.test.js": (
        'import assert from "node:assert";\nimport test from "node:test";\n'
        'import { count, name } from "../cart.js";\n\n'
        'test("a cart has a name", () => {\n  assert.equal(name({ name: "A" }), "A");\n});\n'
    ),
}


def change(folder, edits):
    """A text is written, None deletes, and a function is given the path."""
    for name, edit in edits.items():
        path = Path(folder, name)
        match edit:
            case Swap(old, new):
                assert old in path.read_text()
                path.write_text(path.read_text().replace(old, new))
            case Append(text):
                path.write_text(path.read_text() + text)
            case str():
                write_files(folder, {name: edit})
            case None:
                path.unlink(missing_ok=True)
            case _:
                edit(path)


def file_wrong_total(tracker, conditions=(DESKTOP,), **more):
    target = Target(role="status")
    flow = Flow(name="Total", steps=(Goto(url="/"), ExpectText(target=target, equals="7 EUR")))
    facts = {
        "walker": None,
        "flow": flow,
        "targets": (target,),
        "conditions": conditions,
        "backing": "A sum.",
    }
    return file_ticket(tracker, "The total leaves out the first item", **facts | more)


class Judging:
    """Judges any number of fixes on one stage, with no model."""

    def __init__(self, runner, tracker, work_tree, events):
        self.runner, self.tracker, self.events = runner, tracker, events
        self._work_tree, self._judges = work_tree, {}

    async def file_what_walkers_see(self):
        await self.runner.load(self.runner.baseline.base)
        await run_flow(self.runner.stage, Flow(steps=(Goto(url="/"),)))
        findings = await walk_screen(self.runner.stage, Flow(steps=(Goto(url="/"),)))
        return {each.walker: self.tracker.tickets.file(each, Proof(3, 3), None)[0] for each in findings}

    async def judge(self, ticket, edits, **more):
        runner, base = self.runner, self.runner.baseline.base
        if ticket.id not in self._judges:
            await runner.load(base)
            before = await observe(runner.stage, ticket.finding, ticket.finding.flow.condition)
            assert before.verdict.result == "failed"
            self._judges[ticket.id] = Judge(runner, ticket, before, WalkerCheck(runner, ticket, self.tracker))
        self._work_tree.check_out(base)
        fixer_tree = FixerTree(runner.baseline.repo, self._work_tree.top, base)
        change(fixer_tree.folder, edits)
        self.events.clear()
        return await self._judges[ticket.id].judge(Submission(fixer_tree.tree(), **more))


@asynccontextmanager
async def open_judging(folder):
    project, events = find_project(folder), []
    with open_workspace(project) as workspace:
        work_tree = WorkTree(workspace.folder / "fixer_tree", workspace.source, workspace.folder)
        async with open_commit_runner(workspace, workspace.source.base_commit, events.append) as runner:
            yield Judging(runner, Tracker(project), work_tree, events)


class DiffProject:
    """A project's diffs, with no app and no browser."""

    def __init__(self, folder, files, fix=""):
        self.folder = make_project(
            folder / "project", files, f'{STATIC}seed = "python3 seed.py"\n[fix]\n{fix}'
        )
        project = find_project(self.folder)
        source = find_source(project)
        (folder / "repo").mkdir()
        self.baseline = Baseline(project, ScratchRepo(folder / "repo", source), source.base_commit)
        self.fixer_tree = FixerTree(self.baseline.repo, self.folder, source.base_commit)

    def refusal(self, edits, about=None):
        change(self.folder, edits)
        checks = check_diff(self.fixer_tree.changes(), self.baseline, about or finding(), None)
        return next((check.rule for check in checks if not check.passed), None)
