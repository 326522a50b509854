"""On an app that qaloop starts, so that proofs run on a second copy of it."""

import asyncio
import json

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import ignore
from qaloop.core.personas import load_persona
from qaloop.core.project import find_project
from qaloop.core.prompts import render_prompt
from qaloop.engine.stage import open_stage
from qaloop.proof.background_prover import Prover
from qaloop.rounds.exploring.start_explorer import start_explorer
from qaloop.rules.kept import KeptRules
from qaloop.sandbox.files import remove
from qaloop.sandbox.workspace import open_workspace
from qaloop.tools.explorer.explorer_session import ExplorerSession
from tests.support.rules import COUNT, FIELD, ITEMS, LAST, NEVER, OUTGROWN, with_rules
from tests.support.tickets import tracker_in
from tests.tools.explorer.conftest import Explorer

pytestmark = [pytest.mark.xdist_group("rule-tools"), pytest.mark.usefixtures("impatient")]
REQUIREMENT = "A new item is added at the end."
CONFIG = '\n[fix]\nrequirements = "docs/list.md"\n[tickets]\nshrink = "5s"\n'
ADD = [{"do": "type", "target": FIELD, "text": "tea"}, {"do": "press", "key": "Enter"}]
SEVEN = {
    "name": "There are seven",
    "steps": [{"expect": "text", "target": {"role": "status"}, "equals": "7"}],
}
BUG = {"title": "Tea is uncounted", "expected": "7", "actual": "1", "severity": "major"}
BUG["expectation"] = SEVEN["steps"][0]


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    own = COUNT | {"name": "The user's own"}
    root = with_rules(tmp_path_factory.mktemp("ruled"), own, config=CONFIG, **{"docs/list.md": REQUIREMENT})
    with open_workspace(find_project(root)) as workspace:
        async with open_stage(workspace, ignore) as stage:
            yield stage


@pytest.fixture
async def explorer(stage, tmp_path):
    session = ExplorerSession(stage, DESKTOP)
    session.persona, session.tracker = load_persona("novice", tmp_path), tracker_in(tmp_path)
    explorer = Explorer(session, await session.start_at(None), None)
    explorer.kept = KeptRules(stage.project, session.tracker)
    await explorer.call("ui_batch", steps=ADD)
    yield explorer
    await session.prover.close()
    remove(explorer.kept.folder)
    remove(explorer.kept.drafts.folder)


async def test_a_rule_that_holds_is_kept_and_the_model_is_back_where_it_was(explorer):
    steps = list(explorer.session.steps)

    answer = await explorer.call("rule_write", **COUNT, because="Counts are always right.")

    assert answer.text.startswith("Kept.\n3 cases: 3 held.") and "wait for a person" in answer.text
    assert [rule.name for rule in explorer.kept.active()] == [COUNT["name"]]
    assert explorer.session.steps == steps and "tea" in answer.text
    assert "The user's own\nThe count is right" in (await explorer.call("rule_read")).text
    assert "count[0].text" in (await explorer.call("rule_read", name=COUNT["name"])).text


def after_reading(*steps):
    return {"name": "A rule", "steps": [{"read": "items", "target": ITEMS}, *steps]}


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (NEVER, "assumptions were false in every case"),
        (OUTGROWN, 'button "Clear"'),
        (after_reading({"expect": "holds", "that": "size(items) >= 0"}), "it cannot fail"),
        (SEVEN, "broke in nearly every case"),
        (after_reading({"expect": "holds", "that": "len(items) == 1"}), "step 2, that"),
        (after_reading({"expect": "visible", "target": {"ref": "e1"}}), "a ref is gone tomorrow"),
        (after_reading({"expect": "command", "run": "${items[0].text}"}), "outside the app"),
        (after_reading({"do": "upload", "target": FIELD, "file": "${items[0].text}"}), "cannot read a file"),
        (after_reading(*ADD), "needs an expectation"),
        (COUNT | {"name": "The user's own"}, "is the user's"),
    ],
)
async def test_a_rule_that_says_nothing_true_is_sent_back(explorer, rule, said):
    answer = await explorer.call("rule_write", **rule)

    assert answer.is_error and said in answer.text
    assert explorer.kept.all() == explorer.kept.drafts.all() == explorer.session.tracker.unproved.all() == []


async def test_a_rewriting_that_is_sent_back_leaves_the_rule_as_it_was(explorer):
    await explorer.call("rule_write", **COUNT)
    before = explorer.kept.all()

    assert (await explorer.call("rule_write", **NEVER | {"name": COUNT["name"]})).is_error
    assert explorer.kept.all() == before != []


async def test_a_broken_rule_that_quotes_a_requirement_gives_a_ticket_to_fix(explorer):
    answer = await explorer.call("rule_write", **LAST, because=f"docs/list.md: {REQUIREMENT}")
    await explorer.session.prover.finish()

    assert answer.text.startswith("Kept.") and "Broken, after:" in answer.text
    [ticket] = explorer.tickets
    assert ticket.may_be_fixed_unasked and ticket.finding.backing == f'docs/list.md: "{REQUIREMENT}"'

    assert (
        "Ticket 1 is withdrawn" in (await explorer.call("rule_write", **COUNT | {"name": LAST["name"]})).text
    )
    assert explorer.tickets[0].state == "dismissed" and len(explorer.kept.active()) == 1


async def test_the_ticket_of_any_other_rule_waits_and_dismissing_it_retires_the_rule(explorer):
    await explorer.call("rule_write", **SEVEN, stand_by=True)
    await explorer.session.prover.finish()
    [ticket], triage = explorer.tickets, explorer.session.tracker.triage
    assert ticket.waits_because and len(explorer.kept.active()) == 1

    triage.dismiss([ticket.id], "Seven is no law.")

    assert explorer.kept.active() == []
    again = await explorer.call("rule_write", **SEVEN | {"name": "Seven again"}, stand_by=True)
    assert again.is_error and "Seven is no law." in again.text
    triage.undo()
    assert len(explorer.kept.active()) == 1


async def test_dropping_a_rule_takes_back_its_report_even_while_that_is_proved(explorer):
    await explorer.call("rule_write", **SEVEN, stand_by=True)

    await explorer.call("rule_drop", name=SEVEN["name"])
    await explorer.session.prover.finish()

    assert explorer.kept.all() == [] and explorer.session.tracker.unproved.all() == []
    assert [ticket for ticket in explorer.tickets if ticket.state == "open"] == []


async def test_a_search_tries_the_kept_rules_in_other_states(explorer):
    await explorer.call("rule_write", **COUNT)

    answer = await explorer.call("rule_search", seconds=1)

    assert "held: The count is right." in answer.text and "0" in (await explorer.call("ui_snapshot")).text


async def test_a_report_is_answered_before_its_proof_and_a_later_answer_tells_the_result(explorer):
    answer = await explorer.call("ticket_file", **BUG)

    assert "It is stored" in answer.text and explorer.tickets == []
    await explorer.call("ui_batch", steps=ADD)
    await explorer.session.prover.finish()
    later = (await explorer.call("ui_snapshot")).text
    assert "Filed as ticket 1: it failed in 3 of 3" in later and "tea" in later.partition("Filed")[0]
    assert explorer.session.tracker.unproved.all() == []


async def test_a_report_that_the_end_of_the_round_cuts_short_is_proved_by_a_later_one(explorer, stage):
    tracker, calling = explorer.session.tracker, asyncio.create_task(explorer.call("ticket_file", **BUG))
    while not tracker.unproved.all():
        await asyncio.sleep(0)
    calling.cancel()
    await asyncio.wait([calling])

    later = Prover(stage, tracker, None, is_in_background=False)
    later.take_what_is_left()
    await later.finish()

    assert [(each.title, each.confidence) for each in explorer.tickets] == [(BUG["title"], "proved")]


async def test_a_rule_whose_trial_is_cut_short_is_not_run_but_handed_to_the_next_explorer(explorer, stage):
    calling = asyncio.create_task(explorer.call("rule_write", **COUNT))
    while not explorer.kept.drafts.all():
        await asyncio.sleep(0)
    calling.cancel()
    await asyncio.wait([calling])

    start = await start_explorer(explorer.session, stage.sandbox.context.workspace, None)

    assert explorer.kept.all() == [] and "count[0].text" in start.prompt and "The user's own" in start.prompt


async def test_the_example_that_explorers_are_shown_is_a_rule_that_is_kept(explorer, stage):
    shown = render_prompt("explore_writing").partition("```json")[2].partition("```")[0]
    fitted = (
        shown.replace('"Title"', '"Item"')
        .replace('"/items"', '"/"')
        .replace(', "within": {"role": "main"}', "")
    )

    assert (await explorer.call("rule_write", **json.loads(fitted))).text.startswith("Kept.")
