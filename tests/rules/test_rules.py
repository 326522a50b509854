"""From a rule's file to its ticket, in a real browser."""

from datetime import timedelta

import pytest

from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import find_project
from qaloop.engine.run import run_flow
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import Filer
from qaloop.rules.assumptions import false_assumptions
from qaloop.rules.cases import run_case
from qaloop.rules.counterexamples import finding_of, shrink
from qaloop.rules.rule import Rule, load_rules
from qaloop.rules.tampering import can_fail
from qaloop.rules.trial import try_rule
from tests.proof.steps import click, enter, goto, visible
from tests.support.lists import COMES_LAST, ITEMS, holds, list_page, read, write_flow
from tests.support.site import HEAD
from tests.support.tickets import tracker_in

pytestmark = pytest.mark.usefixtures("impatient")
LAST = Rule(Flow.model_validate(COMES_LAST))
ROWS = read("rows", **ITEMS)


def rule_of(*steps):
    return Rule(Flow.model_validate({"version": 2, "name": "A rule", "steps": steps}))


async def after(stage, *steps):
    route = Flow(steps=[goto(), *steps])
    assert (await run_flow(stage, route)).passed
    return route


def test_rules_are_loaded_from_their_folder_and_a_mistake_names_its_file(tmp_path):
    project, folder = find_project(tmp_path, "http://127.0.0.1:1/"), tmp_path / "qa" / "rules"
    assert load_rules(project) == []
    write_flow(folder / "last.json", **COMES_LAST)
    write_flow(folder / "more" / "few.json", ROWS, holds("size(rows) < 9"))
    assert {rule.name: rule.is_invariant for rule in load_rules(project)} == {LAST.name: False, "few": True}
    twin = write_flow(tmp_path / "few.json", visible("List"))
    with pytest.raises(UsageError, match='is called "few" too'):
        load_rules(project, [folder, twin])
    with pytest.raises(UsageError, match=r"idle\.json: a rule needs an expectation"):
        load_rules(project, [write_flow(tmp_path / "idle.json", click("Add"))])


async def test_a_case_begins_where_the_app_stands_and_tells_what_it_did(attached_stage, site):
    site.pages["/"], site.pages["/empty"] = list_page("pinned"), "<h1>Nothing</h1>"
    await after(attached_stage)
    case = await run_case(attached_stage, LAST, {"title": "milk"})
    assert (case.result, case.actions) == ("held", Flow(steps=[enter("milk"), click("Add")]).steps)
    stuck = await run_case(attached_stage, rule_of(click("Pin"), click("Gone"), visible("List")), {})
    assert (stuck.result, len(stuck.actions), str(stuck.broke_off)) == (
        "could-not-run",
        1,
        'Click button "Gone"',
    )
    assert (await run_case(attached_stage, LAST, {"title": "tea"})).result == "broken"
    await after(attached_stage, goto("/empty"))
    case = await run_case(attached_stage, LAST, {"title": "tea"})
    assert (case.result, case.actions) == ("discarded", ())


async def test_a_tree_tells_as_the_app_does_whether_a_rule_applies_or_else_does_not_tell(
    attached_stage, site
):
    site.pages["/"] = list_page()
    await after(attached_stage, enter("milk"), click("Add"))
    for assumed, told in [
        (COMES_LAST["steps"][0], True),
        ({"assume": "count", "target": ITEMS, "at_least": 2}, False),
        ({"assume": "hidden", "target": {"role": "button", "name": "Pin"}}, False),
        ({"assume": "visible", "target": {"text": "tea"}}, False),
        ({"assume": "state", "target": {"role": "button", "name": "Pin"}, "state": "disabled"}, False),
        ({"assume": "url", "equals": "/"}, True),
        ({"assume": "visible", "target": {"css": "li"}}, None),
    ]:
        rule = rule_of(assumed, visible("List"))
        false = false_assumptions([rule], await attached_stage.driver.tree(), "/")
        assert false == ({rule: 1} if told is False else {})
        assert (await run_case(attached_stage, rule, {})).result == ("discarded" if told is False else "held")


@pytest.mark.parametrize(
    ("assumed", "tried"),
    [
        ({"assume": "count", "target": ITEMS, "equals": 0}, ["tea", "jam", "jam", "ham"]),
        ({"assume": "holds", "that": "title == 'tea'"}, ["tea", "jam", "ham"]),
        (
            {"assume": "hidden", "target": {"text": "${title == 'tea' ? 'none' : 'Add'}"}},
            ["tea", "jam", "ham"],
        ),
    ],
    ids=["the state", "the value in an expression", "the value in a target"],
)
async def test_a_trial_tries_values_again_unless_they_may_be_why_a_case_was_discarded(
    attached_stage, site, assumed, tried
):
    site.pages["/"] = list_page()
    rule = Rule(Flow.model_validate(COMES_LAST | {"steps": [assumed, *COMES_LAST["steps"]]}))
    values = ({"title": each} for each in ("tea", "jam", "ham", "egg"))

    trial = await try_rule(attached_stage, rule, await after(attached_stage), values)

    assert [case.values["title"] for _, case in trial.cases] == tried


async def test_a_broken_rule_is_shrunk_in_steps_and_values_and_filed_once(attached_stage, site, tmp_path):
    stage, filer = attached_stage, Filer(attached_stage, tracker_in(tmp_path), None)
    site.pages["/"] = list_page("pinned && list.textContent && title.length > 2")
    route = await after(stage, click("Help"), enter("${one}"), click("Add"), click("Help"), click("Pin"))
    case = await run_case(stage, LAST, {"title": "quinces"})
    assert filer.wants_replays(finding_of(route, case))

    [filing] = await filer.file([await shrink(stage, route, case, TimeBudget(timedelta(hours=1)))])

    flow = load_flow(filing.ticket.flow_file)
    assert list(map(str, flow.steps)) == [
        "Open /",
        'Type "${one}" into textbox "Title"',
        'Click button "Add"',
        'Click button "Pin"',
        'Assume textbox "Title" to be visible',
        "Read each listitem as before",
        'Type "aaa" into textbox "Title"',
        'Click button "Add"',
        "Read each listitem as after",
        'Expect that after.map(i, i.text) == before.map(i, i.text) + ["aaa"]',
    ]
    assert filing.ticket.confidence == "proved" and '["aaa", "${one}"]' in filing.ticket.finding.actual
    assert not filing.ticket.may_be_fixed_unasked and not filer.wants_replays(finding_of(route, case))
    assert [each.result for each in await filer.file([finding_of(route, case)])] == ["known"]
    site.pages["/"] = list_page()
    assert (await run_flow(stage, flow)).passed


@pytest.mark.parametrize(
    ("steps", "could"),
    [
        ([ROWS, read("count", role="status"), holds("number(count[0].text) == size(rows)")], True),
        ([ROWS, holds("distinct(rows.map(r, r.text))")], True),
        ([ROWS, holds("rows.all(r, !r.checked)")], True),
        ([visible("milk")], True),
        ([ROWS, holds("size(rows) >= 0")], False),
        ([ROWS, holds("rows[0].text == rows[0].text")], False),
        ([ROWS, {"assume": "holds", "that": "size(rows) == 1"}, holds("true")], False),
        ([{"assume": "visible", "target": {"text": "milk"}}, visible("milk")], False),
    ],
)
async def test_a_rule_that_holds_whatever_it_reads_cannot_fail(attached_stage, site, steps, could):
    site.pages["/"] = list_page()
    await after(attached_stage, enter("milk"), click("Add"))
    case = await run_case(attached_stage, rule_of(*steps), {})
    assert (case.result, can_fail(case)) == ("held", could)


async def test_a_rule_reads_numbers_by_its_own_locale_and_so_does_its_tickets_flow(attached_stage, site):
    site.pages["/"] = f"{HEAD}<output>1.234</output>"
    stage = attached_stage
    route, reading = await after(stage), read("total", css="output")
    results = []
    for number in (1234, 7):
        flow = rule_of(reading, holds(f"number(total[0].text) == {number}")).flow
        case = await run_case(stage, Rule(flow.model_copy(update={"locale": "de-DE"})), {})
        results.append(case.result)
    assert results == ["held", "broken"] and finding_of(route, case).flow.locale == "de-DE"
