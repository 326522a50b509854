from pathlib import Path

import pytest

from qaloop.core.events import NotChecked
from qaloop.core.project import find_project
from qaloop.engine.run import run_flow
from tests.support.command_line import qaloop
from tests.support.data_checks import chores, club, staged
from tests.support.projects import STATIC, make_project, only_walkers
from tests.support.site import HEAD
from tests.support.surveys import attached, surveyed

NO_SEQUENCES = "[survey]\nsequences = false\n"


@pytest.mark.long
async def test_a_survey_files_one_ticket_for_two_forms_and_its_flow_outlives_the_seeds_ids(tmp_path):
    fixed = club(tmp_path, "error-unticks random-ids no-negatives", NO_SEQUENCES + only_walkers("refused"))
    night = await surveyed(find_project(tmp_path))

    tickets = {each.finding.fingerprint.observed: each for each in night.tickets}
    assert len(night.tickets) == 2 and {each.confidence for each in night.tickets} == {"proved"}
    assert tickets["input-lost"].may_be_fixed_unasked
    assert "may have a limit" in tickets["wrong-type"].waits_because
    assert {"data", "refused"} <= set(tickets["input-lost"].labels)

    report = qaloop(tmp_path, "report", "--format", "markdown", "--output", "-").out
    assert "Data checks ran on 2 of 2 forms and lists." in report

    routes = [move.route for move in iter(lambda: night.map.moves.take(2, 1, queue="data"), None)]
    async with staged(tmp_path) as stage:
        for flow in (*routes, tickets["input-lost"].finding.flow):
            assert (await run_flow(stage, flow, commit=fixed)).passed
    assert any(len(route.steps) > 1 for route in routes)


@pytest.mark.long
async def test_a_list_that_the_seed_leaves_empty_is_filled_and_a_fault_can_be_silenced(tmp_path):
    silence = '[[walkers.silence]]\nwalker = "deleted"\nfault = "not-deleted"\n'
    config = NO_SEQUENCES + only_walkers("deleted", "as-labelled") + silence
    club(tmp_path, "empty deletes-first-only deletes-by-place", config)
    night = await surveyed(find_project(tmp_path))
    assert {each.finding.fingerprint.observed for each in night.tickets} == {"wrong-record"}


async def test_a_form_that_stores_nothing_is_named_as_not_understood(tmp_path):
    page = '<h1>Wish</h1><form onsubmit="return false"><input aria-label="Wish"><button>Send</button></form>'
    make_project(tmp_path, {"index.html": HEAD + page}, STATIC + NO_SEQUENCES + only_walkers("saved"))
    night = await surveyed(find_project(tmp_path))
    [form] = night.map.checked_subjects(1)
    assert (form.label, form.done, form.trouble) == (
        'the form with "Wish" at /',
        (),
        "Sending it stored nothing.",
    )
    assert "Sending it stored nothing." in Path(qaloop(tmp_path, "report").out.strip()).read_text()


async def test_data_that_is_not_qaloops_gets_no_data_checks(tmp_path, site):
    site.pages["/"] = f'{HEAD}<form method="post"><input aria-label="Wish"><button>Send</button></form>'
    night = await attached(tmp_path, site, "saved", allow_writes=True)
    assert night.map.checked_subjects(1) == []
    assert "no data checks" in night.ended.summary


async def test_the_form_with_most_kinds_of_field_is_checked_before_a_nearer_plain_one(tmp_path):
    form = '<form onsubmit="return false"><input aria-label="{}">{}<button>Send</button></form>'
    more = '<input type="date" aria-label="Day"><input type="checkbox" aria-label="Paid">'
    pages = {
        "index.html": HEAD + '<a href="bill.html">Bill</a>' + form.format("Wish", ""),
        "bill.html": HEAD + form.format("Title", more),
    }
    make_project(tmp_path, pages, STATIC + NO_SEQUENCES + only_walkers("saved"))
    night = await surveyed(find_project(tmp_path))
    assert night.map.moves.take(2, 1, queue="data").label.endswith("at /bill.html")


async def test_a_page_of_many_forms_does_not_stand_before_the_form_behind_new(tmp_path):
    form = '<form onsubmit="return false"><input aria-label="{}"><button>Send</button></form>'
    links = "".join(f'<a href="{name}.html">{name}</a> ' for name in ("Help", "Terms", "New"))
    pages = {f"{name}.html": f"{HEAD}<h1>{name}</h1>{form.format(name)}" for name in ("Help", "Terms", "New")}
    pages["index.html"] = HEAD + links + "".join(map(form.format, ("Host", "Topic", "Key", "Token", "Bot")))
    make_project(tmp_path, pages, STATIC + NO_SEQUENCES + only_walkers("saved"))
    night = await surveyed(find_project(tmp_path))
    assert night.map.screens()[1].url == "/New.html"
    labels = [move.label for move in iter(lambda: night.map.moves.take(2, 1, queue="data"), None)]
    assert labels.index('the form with "New" at /New.html') < labels.index('the form with "Bot" at /')


@pytest.mark.parametrize(
    ("way", "gap"),
    [
        ("drops-a-column", "The list had other columns after a delete"),
        ("covers-its-buttons", "Deleting broke off."),
        ("sound", ""),
    ],
)
async def test_a_part_of_a_check_that_could_not_be_judged_is_reported(tmp_path, way, gap):
    config = STATIC + NO_SEQUENCES + only_walkers("deleted")
    night = await surveyed(find_project(make_project(tmp_path, {"index.html": chores(way)}, config)))

    unchecked = [each for each in night.events if isinstance(each, NotChecked)]
    said = [(each.walker, each.url, each.reason[: len(gap)]) for each in unchecked]
    assert said == ([("deleted", "/", gap)] if gap else [])
