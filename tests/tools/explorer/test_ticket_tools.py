import pytest

from qaloop.core.steps import Click
from qaloop.engine.run import run_flow
from tests.support.basket import PAGE, TITLE, bug, click
from tests.support.tickets import file_ticket

pytestmark = [pytest.mark.xdist_group("explorer"), pytest.mark.usefixtures("impatient")]


async def with_one_item(explore, page=PAGE):
    explorer = await explore(page)
    await explorer.call("ui_click", ref=explorer.ref('button "Add"'))
    return explorer


async def test_a_bug_is_replayed_from_what_was_done_and_its_flow_passes_once_it_is_fixed(explore, site):
    explorer = await with_one_item(explore)
    count = next(n.ref for n in (await explorer.session.stage.driver.tree()).walk() if n.role == "paragraph")

    answer = await explorer.call(
        "ticket_file", **bug(expectation={"expect": "text", "target": {"ref": count}, "equals": "1 items"})
    )

    [ticket] = explorer.tickets
    assert "Filed as ticket 1: it failed in 3 of 3 replays" in answer.text and "0 items" in answer.text
    assert [step.target.name for step in ticket.finding.flow.steps if isinstance(step, Click)] == ["Add"]
    assert (ticket.confidence, ticket.labels, ticket.may_be_fixed_unasked) == (
        "proved",
        ("bug", "novice"),
        False,
    )
    site.pages["/"] = PAGE.replace(" * 2", "")
    assert (await run_flow(explorer.session.stage, ticket.finding.flow)).passed


@pytest.mark.parametrize(
    ("expectation", "said"),
    [
        ({"expect": "visible", "target": {"text": "2 items"}}, "the expectation holds"),
        ({"expect": "text", "target": {"role": "status"}, "equals": "1 item"}, "nothing on the page fits"),
        ({"expect": "text", "target": {"text": "2 items"}, "equals": "1 item"}, "no fix could meet this"),
        ({"expect": "text", "target": {"role": "paragraph"}}, "one of equals, contains or matches"),
        ({"expect": "visible"}, "target is required"),
        ({"expect": "command", "run": "false"}, "Wrong arguments"),
    ],
)
async def test_an_expectation_that_would_make_a_false_ticket_is_refused(explore, expectation, said):
    explorer = await with_one_item(explore)

    answer = await explorer.call("ticket_file", **bug(expectation=expectation))

    assert answer.is_error and said in answer.text
    assert explorer.tickets == [] and len(explorer.session.steps) == 2


async def test_what_does_not_happen_again_is_not_filed(explore, site):
    explorer = await with_one_item(explore)
    site.pages["/"] = PAGE.replace(" * 2", "")

    answer = await explorer.call("ticket_file", **bug())

    assert answer.text.startswith("Not filed.") and explorer.tickets == []


@pytest.mark.parametrize(("same_as", "state"), [("new", "open"), (1, "duplicate")])
async def test_where_a_ticket_sounds_alike_the_model_must_say_whether_it_is_new(explore, same_as, state):
    explorer = await with_one_item(explore)
    file_ticket(explorer.session.tracker, "The count looks doubled")

    asked = await explorer.call("ticket_file", **bug())
    assert "1 (open): The count looks doubled" in asked.text and len(explorer.tickets) == 1
    await explorer.call("ticket_file", **bug(same_as=same_as))

    assert (explorer.tickets[1].title, explorer.tickets[1].state) == (TITLE, state)


async def test_an_opinion_keeps_its_screenshot_waits_for_a_person_and_leaves_the_app_as_it_is(explore):
    explorer = await explore()
    await explorer.call("ui_batch", steps=[click("Help")])
    remark = {"expected": "Some help.", "actual": "None.", "same_as": "new"}

    answers = [await explorer.call("ticket_opinion", title=f"Help is {word}", **remark) for word in "abcdef"]

    ticket = explorer.tickets[0]
    assert (ticket.confidence, ticket.may_be_fixed_unasked) == ("opinion", False)
    assert ticket.screenshot.stat().st_size > 1000
    assert [answer.is_error for answer in answers] == [False] * 5 + [True]
    assert "dialog" in (await explorer.call("ui_snapshot")).text


async def test_a_claim_may_compare_what_was_read_before_and_after(explore, site):
    explorer = await explore()
    count = {"role": "paragraph"}
    typing = {"do": "type", "target": {"role": "textbox"}, "text": "${before[0].text}"}
    steps = [{"read": "before", "target": count}, typing, click("Add"), {"read": "after", "target": count}]
    wrong = await explorer.call("ui_batch", steps=[*steps, {"expect": "holds", "that": "size(afte) == 1"}])
    assert "Nothing was done: step 5, that" in wrong.text
    assert 'after is ["2 items"]' in (await explorer.call("ui_batch", steps=steps)).text
    that = "number(after[0].text) == number(before[0].text) + 1.0"

    await explorer.call("ticket_file", **bug(expectation={"expect": "holds", "that": that}))

    [ticket] = explorer.tickets
    assert (ticket.confidence, len(ticket.finding.flow.steps)) == ("proved", 6)
    site.pages["/"] = PAGE.replace(" * 2", "")
    assert (await run_flow(explorer.session.stage, ticket.finding.flow)).passed


async def test_a_placeholder_does_not_let_a_model_reach_outside_the_app(explore):
    explorer = await explore()
    rows = {"read": "rows", "target": {"role": "listitem"}}
    for step in (
        {"expect": "command", "run": "${'true'}"},
        {"assume": "command", "run": "true"},
        {"do": "upload", "target": {"role": "textbox"}, "file": "${'qaloop.toml'}"},
    ):
        answer = await explorer.call("ui_batch", steps=[rows, step])
        assert answer.is_error and ("outside the app" in answer.text or "cannot read a file" in answer.text)
