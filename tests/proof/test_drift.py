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
from qaloop.engine.drift import Drift
from qaloop.engine.stage import open_stage
from qaloop.proof.budget import Budget
from qaloop.proof.recheck import Recheck
from qaloop.proof.replay import Replay
from qaloop.sandbox.workspace import open_workspace
from tests.proof.steps import click, enter, goto, hidden, visible
from tests.support.command_line import environment
from tests.support.projects import SOUND_PAGE, make_project
from tests.support.tickets import file_ticket

pytestmark = [pytest.mark.xdist_group("drift"), pytest.mark.usefixtures("impatient")]

LOGIN_FORM = "<label>User <input></label><button>Enter</button>"
NO_ERROR = Flow(steps=[goto(), {"expect": "walker", "walker": "script-error"}])


async def rechecked(bench, flow):
    ticket = file_ticket(bench.tracker, flow=flow)
    await Recheck(bench.stage, bench.tracker, None, None).run([ticket], Budget(timedelta(hours=1)))
    return bench.tracker.tickets.get(ticket.id)


def notices(bench):
    return " ".join(event.text for event in bench.events if isinstance(event, Notice))


async def test_a_lost_login_neither_files_nor_closes(bench, monkeypatch):
    login = Flow(steps=[goto("/login"), enter("ann", "User"), click("Enter")])
    monkeypatch.setattr("qaloop.core.project.Project.login", lambda _: login)
    bench.serve(home=LOGIN_FORM, login=LOGIN_FORM)
    assert (await bench.report(goto(), visible("Your notes"))).result == "dropped"
    ticket = await rechecked(bench, NO_ERROR)
    assert (ticket.state, ticket.flags, ticket.passes) == ("open", (), 0)
    assert "login was lost" in notices(bench)
    [on_the_form] = await Replay(bench.stage, [Flow(steps=[goto("/login"), visible("Help")])], "").run()
    assert on_the_form.verdict.result == "failed"


async def test_an_error_page_closes_nothing(bench):
    bench.site.pages["/"] = lambda _: (500, "Broken")
    ticket = await rechecked(bench, NO_ERROR)
    assert (ticket.state, ticket.flags) == ("open", ("stale",))
    assert "answers 500" in ticket.history[-1].text


async def test_a_full_disk_ends_the_proof_and_says_so(bench, monkeypatch):
    bench.serve(home="<h1>Shop</h1>")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    with pytest.raises(CannotRun, match="is full"):
        await bench.report(goto(), visible("Saved"))
    assert not bench.tracker.tickets.in_states()


async def test_a_busy_machine_blocks_only_what_more_time_would_have_mended(bench, monkeypatch):
    def slowdown():
        bench.serve(saved="Saved")  # The answer comes just after the step's patience has ended.
        return 5

    async def pause(seconds):
        await bench.stage.driver.perform(Flow(steps=[goto("/saved")]).steps[0])

    monkeypatch.setattr(drift, "slowdown", slowdown)
    monkeypatch.setattr("qaloop.proof.replay.asyncio", SimpleNamespace(sleep=pause))
    bench.serve(home="Saving")
    with pytest.raises(Drift, match="answered late"):
        await Replay(bench.stage, [Flow(steps=[goto(), visible("Saved")])], "").run()
    [real] = await Replay(bench.stage, [Flow(steps=[goto(), visible("Total")])], "").run()
    assert real.verdict.result == "failed"
    monkeypatch.setattr(drift, "slowdown", lambda: 100)
    with pytest.raises(Drift, match="starved"):
        await Replay(bench.stage, [Flow(steps=[goto(), visible("Total")])], "").run()


def test_a_process_that_stood_still_does_not_trust_what_it_saw():
    script = (
        "with running_steadily(): os.system(f'kill -STOP {os.getpid()}; sleep 3.5; kill -CONT {os.getpid()}')"
    )
    command = [sys.executable, "-c", f"import os; from qaloop.engine.drift import running_steadily\n{script}"]
    ran = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert "it stood still" in ran.stderr


def test_slow_work_of_its_own_is_no_standstill():
    with drift.running_steadily():
        time.sleep(drift.STANDSTILL_SECONDS + 0.5)


async def test_a_dead_or_frozen_app_and_a_dead_browser_give_no_verdict(tmp_path, monkeypatch):
    page = SOUND_PAGE + "<button onclick=\"fetch('/index.html?more')\">More</button>"
    project = make_project(tmp_path / "shop", {"index.html": page})
    flow = Flow(steps=[goto(), click("More"), hidden("Error")])
    monkeypatch.setattr(drift, "ANSWER_SECONDS", 1)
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

                with pytest.raises(Drift):
                    await Replay(stage, [flow], "", on_step=strike).run()
            monkeypatch.undo()
            [seen] = await Replay(stage, [flow], "").run()
            assert seen.verdict.result == "passed"
