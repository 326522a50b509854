"""The gate compares a fix with the old code. The total leaves out an item, and the receipt shares the sum."""

from contextlib import suppress

import psutil
import pytest

from qaloop.core.errors import AppError, BrowserError, CannotRun
from qaloop.core.events import Progress
from qaloop.core.findings import Fingerprint
from qaloop.core.flow import Flow
from qaloop.diff import comparison
from qaloop.diff.sides import Sides
from qaloop.gate import behaviour
from tests.proof.steps import click, goto, visible
from tests.support.diffs import flow_file
from tests.support.fixing import Swap, file_wrong_total, open_judging
from tests.support.sequences import one_page
from tests.support.tickets import file_ticket, tracker_in

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("impatient")]
PAGE = """<p role="status" id="total"></p><button onclick="receipt()">Receipt</button><p id="paper"></p>
<script src="app.js"></script>"""
SCRIPT = """const prices = [3, 4];
const sum = (all) => all.slice(1).reduce((a, b) => a + b, 0);
total.textContent = `${sum(prices)} EUR`;
function receipt() {
  paper.textContent = `Paid ${sum(prices) + 100}`;
}
"""
CONFIG = '\n[fix]\ngate = "true"\ndiff = "25m"\n[survey]\npatience = "1s"\n'
RECEIPT_AND_TOTAL = Flow(name="Total", steps=(goto(), click("Receipt"), goto(), visible("7 EUR")))
FILES = {"app.js": SCRIPT, "qa/flows/receipt.json": flow_file(click("Receipt"), visible("Paid"))}
THROWS_AFTER_THE_RECEIPT = {"app.js": SCRIPT.replace(".slice(1)", "").replace("100}`;", "100}`; tear();")}


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    async with open_judging(one_page(tmp_path_factory.mktemp("till"), PAGE, CONFIG, FILES)) as judging:
        judging.ticket = file_wrong_total(judging.tracker)
        yield judging


@pytest.fixture(scope="module")
async def hurried(tmp_path_factory):
    """Its comparisons play the first page and one flow, so what that flow misses is missed."""
    project = one_page(tmp_path_factory.mktemp("till"), PAGE, CONFIG.replace("25m", "1s"), FILES)
    async with open_judging(project) as judging:
        judging.ticket = file_wrong_total(judging.tracker, flow=RECEIPT_AND_TOTAL)
        yield judging


async def test_a_fix_that_brings_a_new_bug_behind_a_click_is_refused(judging):
    script = SCRIPT.replace(".slice(1)", "").replace("paper.", "papers.")
    refusal = (await judging.judge(judging.ticket, {"app.js": script})).receipt.refusal
    assert refusal.rule == "diff"
    assert "papers is not defined" in refusal.observed and 'Click button "Receipt"' in refusal.observed


async def test_the_receipt_lists_what_else_a_fix_changes(judging):
    receipt = (await judging.judge(judging.ticket, {"app.js": Swap(".slice(1)", "")})).receipt
    [check] = [each for each in receipt.checks if each.rule == "diff"]
    assert not receipt.refusal
    assert '"Paid 104" is now "Paid 107"' in check.observed and "7 EUR" not in check.observed


@pytest.mark.parametrize(("during", "error"), [("_run_flows", CannotRun), ("_search", AppError)])
async def test_a_comparison_that_breaks_off_refuses_the_fix(judging, monkeypatch, during, error):
    async def die(comparer):
        raise error("The app stopped.")

    monkeypatch.setattr(comparison._Comparer, during, die)
    refusal = (await judging.judge(judging.ticket, {"app.js": Swap(".slice(1)", "")})).receipt.refusal
    assert refusal.rule == "diff" and "broke off. The app stopped." in refusal.observed


async def test_an_app_that_is_killed_in_the_comparison_hides_no_new_bug(hurried, monkeypatch):
    told, killed, copies = [], [], f"{hurried.runner.stage.sandbox.context.workspace.folder}/diff-"

    def kill_as_the_flow_begins(event):
        told.append(event.doing if isinstance(event, Progress) else "")
        if told[-1].startswith("move 1") and any("on both commits" in each for each in told) and not killed:
            for process in psutil.process_iter():
                with suppress(psutil.Error):
                    if "http.server" in process.cmdline() and process.cwd().startswith(copies):
                        process.kill()
                        killed.append(process)

    monkeypatch.setattr(hurried.runner.stage, "emit", kill_as_the_flow_begins)
    refusal = (await hurried.judge(hurried.ticket, THROWS_AFTER_THE_RECEIPT)).receipt.refusal
    assert killed
    assert refusal and refusal.rule == "diff" and "tear is not defined" in refusal.observed


@pytest.mark.parametrize(
    ("errors", "observed", "passes"),
    [
        ([AppError("Killed.")], "tear is not defined", False),
        ([AppError("Killed."), AppError("Frozen."), AppError("Gone.")], "could not be judged", False),
        ([BrowserError("It went away.")] * 3, "could not be judged", False),
        ([AppError("Port 9 is taken."), AppError("Port 8 is taken.")], "This was not checked", True),
    ],
)
async def test_a_comparison_that_cannot_begin_is_left_out_only_if_the_app_fails_twice_alike(
    hurried, monkeypatch, errors, observed, passes
):
    start, left = Sides.start, list(errors)

    async def fail_at_first(sides, side):
        if left:
            raise left.pop(0)
        await start(sides, side)

    monkeypatch.setattr(Sides, "start", fail_at_first)
    receipt = (await hurried.judge(hurried.ticket, THROWS_AFTER_THE_RECEIPT)).receipt
    [check] = [each for each in receipt.checks if each.rule == "diff"]
    assert (check.passed, left) == (passes, []) and observed in check.observed


@pytest.mark.parametrize(
    ("kind", "is_being_fixed", "is_excused"),
    [("script-error", False, True), ("script-error", True, False), ("saved", False, False)],
)
def test_a_ticket_excuses_a_new_bug_only_if_it_is_another_one_about_that_very_fault(
    tmp_path, kind, is_being_fixed, is_excused
):
    tracker = tracker_in(tmp_path)
    known = file_ticket(tracker, fingerprint=Fingerprint(kind=kind, template="", observed="lost"))
    being_fixed = known if is_being_fixed else file_ticket(tracker, "Another")
    assert behaviour._excuses(known, being_fixed, "bug") == is_excused
