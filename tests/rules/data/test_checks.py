from dataclasses import replace
from pathlib import Path

import pytest

from qaloop.core.config.walkers import DATA_CHECKS
from qaloop.core.events import FindingDropped
from qaloop.core.steps import Click, ExpectVisible, Goto
from qaloop.core.targets import Target
from qaloop.engine.run import run_flow
from qaloop.rules.data import judging
from qaloop.rules.data.checks import OF_FORMS, OF_LISTS
from qaloop.rules.data.protocol import Experiment, InferredRule
from tests.support.data_checks import chores, club, findings_of, staged
from tests.support.projects import STATIC, commit, make_project
from tests.support.site import HEAD

EDIT, ADD, LIST, SPA = "/edit/1", "/edit/0", "/members", "/spa"
# The app's ways, its page, the check, and a part of the title of each fault. Faults that do not hide
# each other share an app, since learning a form takes most of the time.
FAULTS = [
    (
        "zero-lost last-sport-only accents-garbled day-early shows-markup polish",
        EDIT,
        "saved",
        {
            "zero-lost": '0 in "Składka" is not saved',
            "choices-lost": 'only some of the choices in "Sporty"',
            "text-garbled": 'with accents or slashes in "Uwaga" is garbled',
            "day-off": 'The date in "Od kiedy" moves by a day',
            "shown-taken-for-markup": "is taken for markup where it is shown",
        },
    ),
    (
        "note-not-saved shows-escaped",
        EDIT,
        "saved",
        {
            "not-saved": 'Editing at /edit/… does not save "Note"',
            "shown-escaped": "is escaped where it is shown",
        },
    ),
    ("value-unescaped", ADD, "saved", {"text-cut-off": "with quotes in"}),
    ("local-dates", SPA, "saved", {"day-off": "a day off in the time zone America/Los_Angeles"}),
    (
        "note-not-cleared phone-erased cancel-saves",
        EDIT,
        "changed",
        {
            "not-cleared": '"Note" at /edit/… cannot be cleared',
            "side-effect": 'Saving an untouched form at /edit/… erases "Phone"',
            "cancel-saves": '"Cancel" at /edit/… keeps the changes',
        },
    ),
    ("paid-sticks", ADD, "changed", {"not-cleared": '"Paid" at /edit/… cannot be unticked'}),
    ("level-not-shown", EDIT, "changed", {"side-effect": 'changes "Level"'}),
    (
        "error-unticks half-saves no-negatives",
        EDIT,
        "refused",
        {
            "input-lost": 'loses "Paid"',
            "half-saved": 'saves "Note" although it is refused',
            "wrong-type": '"Fee" refuses -3',
        },
    ),
    (
        "deletes-by-place deletes-first-only",
        LIST,
        "deleted",
        {"wrong-record": "removes the wrong record", "not-deleted": "leaves some"},
    ),
    ("pages-overlap polish", LIST, "listed", {"on-two-pages": "Paging at /members shows a record twice"}),
    ("paging-forgets", LIST, "listed", {"paging-forgets": "Paging at /members loses the"}),
    ("search-one-page", LIST, "listed", {"cut-off": "stops after one page of results"}),
    (
        "miscounts sorts-as-text search-quotes filter-ignores-search",
        LIST,
        "listed",
        {
            "wrong-count": "states a wrong number of records",
            "sorted-as-text": 'The column "Fee" at /members is sorted as text',
            "not-found": "does not find a record by its own name",
            "filter-widens": "ignores the search",
        },
    ),
    ("link-unescaped", ADD, "linked", {"own-link": 'A record whose "Name" holds "/" cannot be opened'}),
    ("locks-out login", "/settings", "linked", {"locked-out": "locks the user out"}),
    ("sends-twice", SPA, "sent-once", {"sent-twice": "adds the record twice"}),
    ("ignores-failure", SPA, "failure-shown", {"input-lost": "throws the input away"}),
    ("stale-answers", SPA, "latest-wins", {"stale-answer": "shows the answer to an earlier input"}),
    (
        "stay-leaves",
        ADD,
        "as-labelled",
        {"same-effect": '"Save and stay" at /edit/… does just what "Save" does'},
    ),
]
FORM_CHECKS, LIST_CHECKS = ([each.name for each in checks] for checks in (OF_FORMS, OF_LISTS))


def test_the_config_knows_each_check_by_name():
    assert list(DATA_CHECKS) == FORM_CHECKS + LIST_CHECKS


@pytest.mark.parametrize(("ways", "url", "check", "titles"), FAULTS, ids=[each[0] for each in FAULTS])
async def test_a_fault_is_found_and_its_flow_passes_once_it_is_fixed(
    tmp_path, monkeypatch, ways, url, check, titles
):
    monkeypatch.setattr(judging, "LATE_SECONDS", 0)
    fixed = club(tmp_path, ways)
    async with staged(tmp_path) as stage:
        findings = await findings_of(stage, (Goto(url=url),), [check])
        found = {each.fingerprint.observed: each for each in reversed(findings)}
        assert found.keys() == titles.keys(), [each.title for each in findings]
        for fault, title in titles.items():
            assert title in found[fault].title
            assert (await run_flow(stage, found[fault].flow, commit=fixed)).verdict.result == "passed"


@pytest.mark.long
@pytest.mark.parametrize(
    ("ways", "url", "checks"),
    [
        ("tidies computes markdown", EDIT, FORM_CHECKS),
        ("tidies computes polish", ADD, FORM_CHECKS),
        ("pins fuzzy numbers-rows", LIST, LIST_CHECKS),
        ("tidies polish", SPA, FORM_CHECKS + LIST_CHECKS),
        ("one-search-at-a-time", SPA, ["latest-wins"]),
        ("late", EDIT, ["saved", "changed"]),
        ("login", "/settings", ["linked"]),
    ],
)
async def test_nothing_is_found_where_an_app_only_does_what_it_may(tmp_path, ways, url, checks):
    club(tmp_path, ways)
    async with staged(tmp_path) as stage:
        findings = await findings_of(stage, (Goto(url=url),), checks, gaps := [])
    assert ([each.title for each in findings], gaps) == ([], [])


async def test_the_flow_of_a_wrong_delete_still_fails_once_all_records_go(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "LATE_SECONDS", 0)
    club(tmp_path, "deletes-by-place")
    async with staged(tmp_path) as stage:
        finding, *_ = await findings_of(stage, (Goto(url=LIST),), ["deleted"])
        half_fixed = commit(tmp_path, {"ways": "deletes-all"})
        assert (await run_flow(stage, finding.flow, commit=half_fixed)).failed


async def test_a_suspicion_whose_flow_or_control_cannot_run_is_told_as_unjudged(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "LATE_SECONDS", 0)
    club(tmp_path, "")
    failing = Experiment([Goto(url=LIST)], [ExpectVisible(target=Target(text="Nobody"))])
    stuck = replace(failing, doing=[Goto(url=LIST), Click(target=Target(text="No such button"))])
    rule, events = InferredRule("not-saved", "It is lost", "Kept.", "Lost.", failing, "Others stay."), []
    async with staged(tmp_path) as stage:
        stage.emit = events.append
        for each in (replace(rule, experiment=stuck), replace(rule, controls=[stuck])):
            assert not await judging.judge(stage, "saved", each)
    dropped = [each for each in events if isinstance(each, FindingDropped) and each.is_unjudged]
    assert [each.reason.partition(":")[0] for each in dropped] == [
        "Its flow could not run",
        "Its control could not run",
    ]


async def test_a_form_with_a_picker_of_its_own_and_a_popup_over_its_button_is_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "LATE_SECONDS", 0)
    make_project(tmp_path, {"index.html": HEAD + Path(__file__).with_name("picker.html").read_text()}, STATIC)
    async with staged(tmp_path) as stage:
        finding, *_ = await findings_of(stage, (Goto(url="/"),), ["saved"])
    assert finding.fingerprint.observed.startswith("shown-")
    steps = set(map(str, finding.flow.steps))
    assert {'Choose "Attic" in combobox "Shelf"', 'Press Enter in button "Save"'} <= steps


async def test_tags_beside_a_list_are_not_taken_for_what_its_search_finds(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "LATE_SECONDS", 0)
    make_project(tmp_path, {"index.html": HEAD + Path(__file__).with_name("tags.html").read_text()}, STATIC)
    async with staged(tmp_path) as stage:
        assert await findings_of(stage, (Goto(url="/"),), ["listed"]) == []


@pytest.mark.parametrize(
    ("way", "faults"), [("deletes-two", ["others-deleted"]), ("drops-a-column", []), ("counts-in-names", [])]
)
async def test_a_row_that_only_reads_otherwise_after_a_delete_is_not_gone(tmp_path, monkeypatch, way, faults):
    monkeypatch.setattr(judging, "LATE_SECONDS", 0)
    make_project(tmp_path, {"index.html": chores(way)}, STATIC)
    async with staged(tmp_path) as stage:
        findings = await findings_of(stage, (Goto(url="/"),), ["deleted"])
    assert [each.fingerprint.observed for each in findings] == faults
