import re
from datetime import timedelta

import pytest

from qaloop.core.events import FindingDropped
from qaloop.core.record import now
from qaloop.core.steps import Click
from qaloop.core.targets import Target
from qaloop.engine.run import run_flow
from qaloop.tools.explorer.claims import Claim, expectation_of
from tests.support.basket import PAGE, TITLE, bug, click
from tests.support.site import HEAD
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


async def test_an_opinion_that_is_asked_about_and_not_sent_again_leaves_a_trace(explore, monkeypatch):
    explorer, events = await explore(), []
    monkeypatch.setattr(explorer.session.stage, "emit", events.append)
    file_ticket(explorer.session.tracker, "The count looks doubled")

    await explorer.call("ticket_opinion", title=TITLE, expected="", actual="")

    [dropped] = [each for each in events if isinstance(each, FindingDropped)]
    assert (dropped.title, dropped.is_unjudged, len(explorer.tickets)) == (TITLE, True, 1)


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


async def test_one_shared_word_does_not_make_tickets_sound_alike(explore):
    explorer = await with_one_item(explore)
    file_ticket(explorer.session.tracker, "The count has a faint colour")

    assert "Filed as ticket 2" in (await explorer.call("ticket_file", **bug())).text


async def test_a_report_whose_question_is_never_answered_is_proved_all_the_same(explore):
    explorer = await with_one_item(explore)
    file_ticket(explorer.session.tracker, "The count looks doubled")
    assert "sound similar" in (await explorer.call("ticket_file", **bug())).text

    explorer.session.prover.take_what_is_left()
    await explorer.session.prover.finish()

    assert explorer.tickets[1].title == TITLE


BALANCES = HEAD + "<table><tr><td>Alice<td>4.00<tr><td>Bob<td>7.00<tr><td>Carol<td>9.00</table>"
BOBS = Target(role="row", text="Bob")


@pytest.mark.parametrize(
    ("role", "nth", "wanted", "target"),
    [
        ("row", 1, {"contains": "8.00"}, BOBS),
        ("row", 1, {"equals": "Bob 8.00"}, BOBS),
        ("cell", 3, {"equals": "8.00"}, Target(role="cell", within=BOBS, nth=1)),
        ("row", 1, {"contains": "Carol"}, Target(role="row", nth=1)),
        ("row", 1, {"contains": "Rob"}, Target(role="row", nth=1)),
        ("cell", 2, {"equals": "Robert"}, Target(role="cell", nth=2)),
    ],
)
async def test_an_item_is_named_by_its_content_unless_that_or_its_place_is_wrong(
    explore, role, nth, wanted, target
):
    session = (await explore(BALANCES)).session
    ref = [node.ref for node in (await session.stage.driver.tree()).walk() if node.role == role][nth]

    for aim in filter(lambda aim: all(aim.values()), ({"ref": ref}, {"role": role, "nth": nth})):
        assert (await expectation_of(session, Claim(expect="text", target=aim, **wanted))).target == target


async def test_a_model_may_amend_or_withdraw_its_own_ticket_until_a_person_has_triaged_it(explore):
    explorer = await explore()
    tracker, remark = explorer.session.tracker, {"expected": "", "actual": "", "same_as": "new"}
    for title in ("Bare", "Grey", "Loud"):
        await explorer.call("ticket_opinion", title=title, **remark)
    file_ticket(tracker, "Another's")
    tracker.triage.accept([3])

    await explorer.call("ticket_amend", ticket=1, title="Too bare", severity="major")
    await explorer.call("ticket_amend", ticket=2, withdraw="I misread it.")
    refusals = [await explorer.call("ticket_amend", ticket=number, withdraw="No.") for number in (3, 4)]

    assert [(each.title, each.severity, each.state) for each in explorer.tickets[:2]] == [
        ("Too bare", "major", "open"),
        ("Grey", "minor", "dismissed"),
    ]
    assert 'was "Bare"' in explorer.tickets[0].history[-1].text
    assert all(each.is_error for each in refusals) and {each.state for each in explorer.tickets[2:]} == {
        "open"
    }


async def test_a_proposed_requirement_waits_for_a_person_and_backs_nothing(explore):
    explorer = await explore()
    file_ticket(explorer.session.tracker, TITLE, walker=None)

    await explorer.call("requirement_propose", text="Each item counts once.", ticket=1)
    await explorer.call("requirement_propose", text="Help has a way out.")

    noted, proposal = explorer.tickets
    assert "Each item counts once." in noted.comments[0].text and "requirement" in proposal.labels
    assert proposal.finding.expected == "Help has a way out."
    assert not (noted.may_be_fixed_unasked or proposal.may_be_fixed_unasked)


async def test_each_answer_says_how_much_time_is_left(explore):
    explorer = await explore(deadline=now() + timedelta(hours=10))
    assert re.search(r"\[5\d\d min left\]$", (await explorer.call("ui_state")).text)
