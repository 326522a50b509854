"""Trouble with the night gives no ticket, and closes none."""

import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest

from qaloop.core.errors import CannotRun
from qaloop.core.events import Notice
from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.engine import drift
from qaloop.engine.login import Login
from qaloop.engine.stage import open_stage
from qaloop.engine.step_runner import RunOptions
from qaloop.proof.budget import TimeBudget
from qaloop.proof.recheck import Recheck
from qaloop.proof.replay import replay
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from tests.proof.steps import click, enter, goto, hidden, visible
from tests.support.command_line import environment
from tests.support.projects import SOUND_PAGE, git, make_project
from tests.support.staging import staged
from tests.support.tickets import RECEIPT, file_ticket

pytestmark = [pytest.mark.xdist_group("drift"), pytest.mark.usefixtures("impatient")]

LOGIN_FORM = "<label>User <input></label><button>Enter</button>"
NO_ERROR = Flow(steps=[goto(), {"expect": "walker", "walker": "script-error"}])


async def rechecked(shop, flow):
    ticket = file_ticket(shop.tracker, flow=flow)
    await Recheck(shop.stage, shop.tracker, None, None).run([ticket], TimeBudget(timedelta(hours=1)))
    return shop.tracker.tickets.get(ticket.id)


async def verdict_of(stage, *steps, **options):
    [trace] = await replay(stage, [Flow(steps=steps)], "", RunOptions(**options))
    return trace.verdict


def notices(shop):
    return " ".join(event.text for event in shop.events if isinstance(event, Notice))


def log_in_with(flow, stage, monkeypatch):
    login = Login(stage, flow, stage.users.first)
    monkeypatch.setattr(stage.users, "login_of", lambda _: login)


async def test_a_lost_login_neither_files_nor_closes(shop, monkeypatch):
    login = Flow(steps=[goto("/login"), enter("ann", "User"), click("Enter")])
    log_in_with(login, shop.stage, monkeypatch)
    shop.serve(home=LOGIN_FORM, login=LOGIN_FORM)
    assert (await shop.report(goto(), visible("Your notes"))).result == "dropped"
    ticket = await rechecked(shop, NO_ERROR)
    assert (ticket.state, ticket.flags, ticket.passes) == ("open", (), 0)
    assert "login was lost" in notices(shop)
    assert (await verdict_of(shop.stage, goto("/login"), visible("Help"))).result == "failed"


async def test_a_session_that_ends_at_once_closes_nothing_though_the_login_itself_passes(shop, monkeypatch):
    login = Flow(steps=[goto(), enter("ann", "User"), click("Enter"), visible("Welcome")])
    log_in_with(login, shop.stage, monkeypatch)
    form = LOGIN_FORM.replace("<button", """<button onclick="this.after('Welcome')" """)
    shop.serve(home=form, orders=form)
    ticket = await rechecked(shop, Flow(steps=[goto("/orders"), NO_ERROR.steps[-1]]))
    assert (ticket.state, ticket.passes) == ("open", 0)
    assert "login was lost" in notices(shop)


async def test_an_error_page_closes_nothing(shop):
    shop.site.pages["/"] = lambda _: (500, "Broken")
    ticket = await rechecked(shop, NO_ERROR)
    assert (ticket.state, ticket.flags) == ("open", ("stale",))
    assert "answers 500" in ticket.history[-1].text


async def test_a_page_that_now_leads_elsewhere_closes_nothing(shop):
    shop.serve(home="<h1>Shop</h1>")
    shop.site.pages["/orders"] = lambda _: (302, "", {"Location": "/"})
    flow = Flow(steps=[goto("/orders"), NO_ERROR.steps[-1]])
    ticket = file_ticket(shop.tracker, flow=flow, url="/orders")
    await Recheck(shop.stage, shop.tracker, None, None).run([ticket], TimeBudget(timedelta(hours=1)))
    ticket = shop.tracker.tickets.get(ticket.id)
    assert (ticket.state, ticket.flags) == ("open", ("stale",)) and "now leads to /" in ticket.history[
        -1
    ].text


async def test_a_fixed_ticket_whose_flow_is_skipped_stays_as_it_is(tmp_path):
    root = make_project(tmp_path, {"index.html": SOUND_PAGE})
    tracker, flow = Tracker(find_project(root)), NO_ERROR.model_copy(update={"needs": ("SHOP_KEY",)})
    number = file_ticket(tracker, flow=flow).id
    tracker.tickets.record_fix(
        number, "", RECEIPT, commit=git(root, "rev-parse", "HEAD"), branch="main", night=None
    )
    before = tracker.tickets.get(number)
    async with staged(root) as stage:
        recheck = Recheck(stage, tracker, None, stage.sandbox.context.workspace.source)
        await recheck.run([before], TimeBudget(timedelta(hours=1)))
    after = tracker.tickets.get(number)
    assert (after.state, after.flags, after.history) == ("fixed", (), before.history)


async def test_a_full_disk_ends_the_proof_and_says_so(shop, monkeypatch):
    shop.serve(home="<h1>Shop</h1>")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    with pytest.raises(CannotRun, match="is full"):
        await shop.report(goto(), visible("Saved"))
    assert not shop.tracker.tickets.in_states()


async def test_a_busy_machine_blocks_only_what_more_time_would_have_mended(shop, monkeypatch):
    def slowdown():
        shop.serve(saved="Saved")  # The answer comes just after the step's patience has ended.
        return 5

    async def pause(seconds):
        await shop.stage.driver.perform(Flow(steps=[goto("/saved")]).steps[0])

    monkeypatch.setattr(drift, "slowdown", slowdown)
    monkeypatch.setattr("qaloop.engine.drift.asyncio", SimpleNamespace(sleep=pause))
    shop.serve(home="Saving")
    late = await verdict_of(shop.stage, goto(), visible("Saved"))
    assert late.reason == "machine-busy" and "answered late" in late.observed
    assert (await verdict_of(shop.stage, goto(), visible("Total"))).result == "failed"
    monkeypatch.setattr(drift, "slowdown", lambda: 100)
    starved = await verdict_of(shop.stage, goto(), visible("Total"))
    assert starved.reason == "machine-busy" and "starved" in starved.observed


def test_a_process_that_stood_still_does_not_trust_what_it_saw():
    script = """import os
from qaloop.engine.drift import StandstillWatch
with StandstillWatch() as watch:
    os.system(f"kill -STOP {os.getpid()}; sleep 3.5; kill -CONT {os.getpid()}")
watch.require_none()"""
    command = [sys.executable, "-c", script]
    ran = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert "it stood still" in ran.stderr


def test_slow_work_of_its_own_is_no_standstill():
    with drift.StandstillWatch() as watch:
        time.sleep(drift.STANDSTILL_SECONDS + 0.5)
    watch.require_none()


async def test_a_dead_or_frozen_app_and_a_dead_browser_give_no_verdict(tmp_path, monkeypatch):
    page = SOUND_PAGE + "<button onclick=\"fetch('/index.html?more')\">More</button>"
    project = make_project(tmp_path / "shop", {"index.html": page})
    flow = Flow(steps=[goto(), click("More"), hidden("Error")])
    monkeypatch.setattr("qaloop.engine.server_trouble.ANSWER_SECONDS", 1)
    monkeypatch.setattr("qaloop.drivers.web.settler.LIMIT_SECONDS", 1)
    others = set(psutil.Process().children(recursive=True))

    def browser():
        ours = set(psutil.Process().children(recursive=True)) - others
        return [each for each in ours if "--remote-debugging-pipe" in " ".join(each.cmdline())]

    def app():
        ours = ["http.server", stage.sandbox.url.split(":")[-1].strip("/")]
        return [
            each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [])[2:4] == ours
        ]

    with open_workspace(find_project(project)) as workspace:
        async with open_stage(workspace, lambda _: None) as stage:
            for victims, blow in ((app, signal.SIGKILL), (app, signal.SIGSTOP), (browser, signal.SIGKILL)):

                async def strike(ended, victims=victims, blow=blow):
                    if ended.number == 1:
                        for each in victims():  # A launcher script may stand before the program.
                            os.kill(each.pid, blow)

                assert (await verdict_of(stage, *flow.steps, on_step=strike)).is_drift
            monkeypatch.undo()
            assert (await verdict_of(stage, *flow.steps)).result == "passed"
