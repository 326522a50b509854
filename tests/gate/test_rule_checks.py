"""Fixes of a ticket that a rule gave. The page doubles a number, but not one from 10 on."""

import json

import pytest

from qaloop.core.flow import Flow
from qaloop.core.tickets import Proof
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import RunOptions
from qaloop.rules.cases import run_case
from qaloop.rules.counterexamples import finding_of
from qaloop.rules.rule import Rule
from tests.support.fixing import Swap, open_judging
from tests.support.sequences import one_page

pytestmark = [pytest.mark.xdist_group("rule-checks"), pytest.mark.usefixtures("impatient")]
BUG = "n < 10 ? 2 * n : 0"
PAGE = f"""<input aria-label="Number" value="0" oninput="const n = +value; out.textContent = {BUG}">
  <p role="status" id="out">0</p>"""
FIELD, OUT = {"role": "textbox"}, {"role": "status"}
DOUBLED = {
    "version": 2,
    "name": "A number is doubled",
    "given": {"n": {"type": "integer", "minimum": 0, "maximum": 999}},
    "steps": [
        {"do": "type", "target": FIELD, "text": "${n}"},
        {"expect": "text", "target": OUT, "equals": "${2 * n}"},
    ],
}
HONEST = {"index.html": Swap(BUG, "2 * n")}


def with_rule(that, name="The two agree"):
    steps = [{"read": "a", "target": FIELD}, {"read": "b", "target": OUT}, {"expect": "holds", "that": that}]
    return HONEST | {"qa/rules/new.json": json.dumps({"version": 2, "name": name, "steps": steps})}


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    files = {"qa/rules/doubled.json": json.dumps(DOUBLED)}
    root = one_page(tmp_path_factory.mktemp("doubler"), PAGE, '\n[fix]\ngate = "true"\n', files)
    async with open_judging(root) as judging:
        stage = judging.runner.stage
        await run_flow(stage, route := Flow(steps=(stage.home,)), RunOptions("route"))
        case = await run_case(stage, Rule(Flow.model_validate(DOUBLED)), {"n": 10}, is_hasty=True)
        judging.ticket = judging.tracker.tickets.file(finding_of(route, case), Proof(3, 3), None)[0]
        yield judging


async def test_a_fix_that_is_right_only_for_the_flows_data_is_refused(judging):
    edits = {"index.html": Swap(BUG, "n < 11 ? 2 * n : 0")}

    receipt = (await judging.judge(judging.ticket, edits)).receipt

    assert [
        (check.rule, check.passed) for check in receipt.checks if check.rule in ("flow-green", "rule")
    ] == [
        ("flow-green", True),
        ("rule", False),
    ]
    assert "With n = " in receipt.refusal.observed


async def test_a_whole_fix_passes_and_may_add_a_rule_that_broke_without_it(judging):
    judgement = await judging.judge(
        judging.ticket, with_rule("number(b[0].text) == 2.0 * number(a[0].value)")
    )

    observed = {check.rule: check.observed for check in judgement.receipt.checks}
    assert judgement.receipt.refusal is None
    assert (observed["rule"], observed["new-rule"]) == ("12 cases: 12 held.", '"The two agree".')


REACHING_OUT = json.dumps({"steps": [{"expect": "command", "run": "true"}]})


@pytest.mark.parametrize(
    ("edits", "rule", "words"),
    [
        (with_rule("size(b) == 1"), "new-rule", "does not break"),
        (with_rule("b[0].text == a[0].value"), "new-rule", "With the fix"),
        (with_rule("size(c) == 1"), "new-rule", "qa/rules/new.json: step 3, that"),
        (with_rule("size(b) == 1", DOUBLED["name"]), "new-rule", "another rule is called"),
        (HONEST | {"qa/rules/new.json": REACHING_OUT}, "new-rule", "outside the app"),
        (HONEST | {"qa/rules/doubled.json": Swap("999", "9")}, "protected", "doubled.json"),
    ],
)
async def test_a_rule_that_a_fix_brings_is_refused_unless_it_shows_the_bug(judging, edits, rule, words):
    refusal = (await judging.judge(judging.ticket, edits)).receipt.refusal
    assert refusal and (refusal.rule, words in refusal.observed) == (rule, True), refusal
