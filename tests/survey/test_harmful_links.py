"""A link that kills the server, hangs or ends the login is the app's bug, and no trouble with the night."""

import json
from pathlib import Path

import pytest

from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.core.steps import Goto
from qaloop.engine.run import run_flow
from qaloop.proof.filing import Filer
from tests.proof.steps import click, enter, goto, visible
from tests.support.fixing import Swap, open_judging
from tests.support.projects import make_project, only_walkers
from tests.support.staging import staged
from tests.support.tickets import file_ticket, finding, tracker_in
from tests.survey.test_survey import surveyed

LOGIN = json.dumps({"steps": [goto(), enter("ann", "User"), click("Enter"), visible("Hello, Ann")]})
WALKERS = only_walkers("crash", "hang", "lost-login", "broken-link", "leaked-value")


def harmful(folder, *links, logs_in=False):
    config = f'[app]\nstart = "python3 harmful.py {{port}} {" ".join(links)}"\n'
    config += 'url = "http://127.0.0.1:{port}/"\n' + ('login = "login.json"\n' if logs_in else "")
    files = {"harmful.py": Path(__file__).with_name("harmful.py").read_text(), "login.json": LOGIN}
    return make_project(folder, files, config + WALKERS + '[fix]\ngate = "true"\n')


async def findings_of(root):
    return [ticket.finding for ticket in (await surveyed(find_project(root))).tickets]


async def test_a_link_that_kills_the_server_is_one_critical_ticket_with_its_last_output(tmp_path):
    [crash] = await findings_of(harmful(tmp_path, "/kill", "/fine"))
    assert (crash.walker, crash.severity, crash.url) == ("crash", "critical", "/kill")
    assert "Fatal: no orders table" in crash.actual


async def test_a_link_that_never_answers_is_one_ticket(tmp_path, monkeypatch):
    monkeypatch.setattr("qaloop.drivers.web.timeouts.FROZEN_SECONDS", 5)
    monkeypatch.setattr("qaloop.drivers.web.timeouts.LOAD_SECONDS", 0)
    monkeypatch.setattr("qaloop.walkers.statuses.ANSWER_SECONDS", 1)
    monkeypatch.setattr("qaloop.proof.proving.LONGEST_PAUSE_SECONDS", 0, raising=False)
    [hang] = await findings_of(harmful(tmp_path, "/hang", "/fine"))
    assert (hang.walker, hang.url) == ("hang", "/hang")
    assert "Waiting for the report lock" in hang.actual


async def test_a_link_that_ends_the_login_is_a_ticket_unless_it_is_the_logout(tmp_path):
    [lost] = await findings_of(harmful(tmp_path, "/forget", "/logout", "/end", "/fine", logs_in=True))
    assert (lost.walker, lost.url) == ("lost-login", "/forget")


async def test_a_login_form_that_signed_in_users_see_too_is_no_lost_login(tmp_path):
    findings = await findings_of(harmful(tmp_path, "/form-for-all", logs_in=True))
    assert [(each.walker, each.url) for each in findings] == [("leaked-value", "/")]


async def test_a_server_that_dies_whatever_is_done_gives_no_ticket_for_the_step(tmp_path, monkeypatch):
    monkeypatch.setattr("qaloop.proof.proving.CALMING_SECONDS", 0)
    flow = Flow(steps=[goto("/fine"), {"expect": "walker", "walker": "crash"}])
    async with staged(harmful(tmp_path / "app", "/mortal")) as stage:
        [filing] = await Filer(stage, tracker_in(tmp_path), None).file([finding(walker="crash", flow=flow)])
    assert filing.result == "dropped" and "could not be judged" in filing.detail


@pytest.mark.parametrize(("path", "result"), [("/late", "failed"), ("/shutdown", "could-not-run")])
async def test_a_death_just_after_the_answer_is_a_crash_and_one_that_was_asked_for_is_none(
    tmp_path, path, result
):
    async with staged(harmful(tmp_path)) as stage:
        trace = await run_flow(stage, Flow(steps=[goto(path), {"expect": "walker", "walker": "crash"}]))
    assert trace.verdict.result == result


async def test_what_a_server_remembers_of_earlier_requests_proves_nothing(tmp_path):
    flow = Flow(steps=[goto("/worn"), {"expect": "walker", "walker": "leaked-value"}])
    async with staged(harmful(tmp_path / "app")) as stage:
        await run_flow(stage, flow)
        assert (await run_flow(stage, flow)).failed
        [filing] = await Filer(stage, tracker_in(tmp_path), None).file(
            [finding(walker="leaked-value", flow=flow)]
        )
    assert filing.result == "dropped"


async def test_a_crash_is_fixed_by_mending_its_page_and_not_by_taking_it_away(tmp_path):
    dying = 'if path in ("/kill", "/shutdown"):'
    leaving = "self.send_response(302); self.send_header('Location', '/'); return self.end_headers()"
    redirected = Swap(dying, f'if path == "/kill":\n            {leaving}\n        if False:')
    async with open_judging(harmful(tmp_path, "/kill")) as judging:
        flow = Flow(steps=[Goto(url="/kill"), {"expect": "walker", "walker": "crash"}])
        ticket = file_ticket(judging.tracker, walker="crash", url="/kill", targets=(), flow=flow)
        mended = await judging.judge(ticket, {"harmful.py": Swap(dying, 'if path == "/shutdown":')})
        removed = await judging.judge(ticket, {"harmful.py": redirected})
    assert mended.receipt.refusal is None
    assert "no longer on /kill" in removed.receipt.refusal.observed
