"""The gate compares a fix with the old code. The total leaves out an item, and the receipt shares the sum."""

import pytest

from qaloop.core.errors import AppError
from qaloop.core.findings import Fingerprint
from qaloop.diff import comparison
from qaloop.gate import behaviour
from tests.proof.steps import click, visible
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


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    files = {"app.js": SCRIPT, "qa/flows/receipt.json": flow_file(click("Receipt"), visible("Paid"))}
    async with open_judging(one_page(tmp_path_factory.mktemp("till"), PAGE, CONFIG, files)) as judging:
        judging.ticket = file_wrong_total(judging.tracker)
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


@pytest.mark.parametrize("during", ["_run_flows", "_search"])
async def test_a_comparison_that_breaks_off_refuses_the_fix(judging, monkeypatch, during):
    async def die(comparer):
        raise AppError("The app stopped.")

    monkeypatch.setattr(comparison._Comparer, during, die)
    refusal = (await judging.judge(judging.ticket, {"app.js": Swap(".slice(1)", "")})).receipt.refusal
    assert refusal.rule == "diff" and "broke off. The app stopped." in refusal.observed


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
