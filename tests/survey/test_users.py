"""The survey as several users: who sees what, mail, and signing up."""

from datetime import timedelta
from random import Random
from types import SimpleNamespace

import pytest

from qaloop.core.events import NotChecked, Notice
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import As, OpenMail
from qaloop.core.users import user_after
from qaloop.engine.run import run_flow
from qaloop.engine.stage import open_stage
from qaloop.engine.step_runner import RunOptions
from qaloop.sandbox.workspace import open_workspace
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.surveyor import Surveyor
from qaloop.tracker.tracker import Tracker
from tests.support.club import IS_LOGGED_IN, flow_of, make_club
from tests.support.projects import NO_SEQUENCES, only_walkers
from tests.support.staging import staged

QUEUES = ("named", "wide", "data")
BARE = NO_SEQUENCES + "coverage = false\n"
KINDS = ("own-data", "logged-out", "new-password", "forbidden", "broken-link", "leaked-value")
CHECKS = BARE + only_walkers(*KINDS)


async def surveyed(project, until=()):
    """New places, forms and checks, up to the checks in `until`. Walks would treble the time."""
    tracker, events = Tracker(project), []
    night = tracker.nights.begin(now() + timedelta(hours=1), None, None).id
    made, checks = [], set()
    with open_workspace(project) as workspace:
        async with (
            open_stage(workspace, events.append) as stage,
            measuring(stage, tracker, night) as coverage,
        ):
            surveyor = Surveyor(SurveyContext(stage, tracker, night, coverage, Random(1)))
            await surveyor.begin()
            while move := next(
                filter(None, (tracker.map.moves.take(night, 1, None, q) for q in QUEUES)), None
            ):
                await surveyor.make(move)
                made.append(move.label)
                checks.add(move.check)
                if until and checks >= set(until):
                    break
    screens = tracker.map.screens()
    return SimpleNamespace(
        events=events, made=made, checks=checks, screens=screens, tickets=tracker.tickets.in_states()
    )


@pytest.mark.long
async def test_planted_faults_are_filed_and_their_flows_pass_once_they_are_fixed(tmp_path):
    given = {"users": ("alice", "bob"), "extras": "forgot desk", "config": CHECKS}
    faults = "leaks keeps-session offers-admin bad-mail garbles-password"
    faulty = make_club(tmp_path / "faulty", faults=faults, **given)

    survey = await surveyed(find_project(faulty))

    tickets = {each.finding.fingerprint.kind: each for each in survey.tickets}
    assert sorted(each.finding.fingerprint.kind for each in survey.tickets) == sorted(KINDS)
    leak = tickets["own-data"]
    assert "alice" in leak.title.lower() and "bob" in leak.title.lower() and leak.finding.doubt
    assert leak.category == "access"
    assert not any(each.may_be_fixed_unasked for each in survey.tickets if each.category == "access")
    assert "/desk" in tickets["broken-link"].finding.actual
    assert any(isinstance(step, OpenMail) for step in tickets["leaked-value"].finding.flow.steps)
    assert "Password changed" in [screen.title for screen in survey.screens]
    async with staged(make_club(tmp_path / "sound", **given)) as stage:
        for ticket in survey.tickets:
            trace = await run_flow(stage, ticket.finding.flow, RunOptions("ticket"))
            assert trace.passed, f"{ticket.title}: {trace.explanation}"


@pytest.mark.long
async def test_public_pages_share_links_and_an_administrators_view_are_meant(tmp_path):
    club = make_club(tmp_path, users=("root",), extras="look-alikes help news/1", config=CHECKS)

    survey = await surveyed(find_project(club))

    assert [ticket.title for ticket in survey.tickets] == []
    assert not_checked(survey) == []
    assert {user_after(screen.route.steps) for screen in survey.screens} == {"first", "root", "visitor"}
    assert {f"who else can open {path}" for path in ("/notes/0", "/s/x7Kq2mVb9TzR4wLp8", "/news/1")} <= set(
        survey.made
    )


@pytest.mark.long
async def test_without_a_login_it_signs_up_twice_and_has_one_read_what_the_other_wrote(tmp_path):
    club = make_club(tmp_path, first=None, extras="join add board", config=BARE + only_walkers())

    survey = await surveyed(project := find_project(club))

    assert any("signed up as member1" in each.text for each in survey.events if isinstance(each, Notice))
    assert "as member2, what member1 wrote, at /board" in survey.made
    offered = project.logins()["member1"]
    assert any(isinstance(step, OpenMail) for step in offered.steps)
    assert not any(isinstance(step, As) for step in offered.steps)
    with (club / "qaloop.toml").open("r+") as config:
        text = config.read().replace("mail = true", 'mail = true\nlogin = "qa/login.json"')
        config.seek(0)
        config.write(text)
    (club / "qa").mkdir()
    (club / "qa/login.json").write_text(offered.to_json())
    async with staged(club) as stage:
        assert (await run_flow(stage, flow_of({"do": "as", "user": "member1"}, IS_LOGGED_IN))).passed


def not_checked(survey):
    return [each.reason for each in survey.events if isinstance(each, NotChecked)]


@pytest.mark.parametrize(
    ("extras", "reasons"),
    [
        ("asks lets-in", []),
        (
            "asks-in-welsh refuses",
            [
                "Logging out could not be followed.",
                'The app may have refused the new password: "That link is invalid."',
            ],
        ),
    ],
    ids=["followed", "not understood"],
)
async def test_a_logout_that_asks_first_and_a_reset_that_logs_in_or_refuses_are_no_faults(
    tmp_path, extras, reasons
):
    checks = ("logged-out", "new-password")
    club = make_club(tmp_path, extras=f"forgot {extras}", config=BARE + only_walkers(*checks))

    survey = await surveyed(find_project(club), until=checks)

    assert survey.checks >= set(checks)
    assert (survey.tickets, sorted(not_checked(survey))) == ([], reasons)
