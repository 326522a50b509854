"""Stop means stop, through the real program."""

import signal
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime

import pytest

from tests.support.nights.place import wait_for
from tests.support.nights.unruly import AS_ON_MACOS, NAMES, make_unruly, scattered, start_scattering
from tests.support.projects import SOUND_PAGE, STATIC, git, make_project

pytestmark = pytest.mark.long


def report_of(project):
    return project / ".qaloop/reports/night-1.html"


@pytest.mark.parametrize(
    ("number", "config"),
    [(signal.SIGINT, ""), (signal.SIGTERM, AS_ON_MACOS), (signal.SIGHUP, "[sandbox]\ncontain = false\n")],
    ids=["Ctrl-C, contained", "SIGTERM, as on macOS", "SIGHUP, with a subreaper alone"],
)
def test_a_signal_ends_everything_and_the_report_is_written(place, number, config):
    project = make_unruly(place, config)
    supervisor = start_scattering(place, project)

    supervisor.send_signal(number)
    supervisor.send_signal(number)

    assert supervisor.wait() == 0
    assert place.left_behind() == []
    assert report_of(project).exists()
    night = place.run(project, "status", "--json").json
    assert (night["state"], [each["outcome"] for each in night["rounds"]]) == ("stopped", ["cut"])


def test_stop_ends_what_status_lists_and_touches_nothing_else(place):
    project = make_unruly(place, AS_ON_MACOS)
    supervisor = start_scattering(place, project)
    ours = scattered(place)
    work_tree = next(each.cwd() for each in ours if each.cwd() != "/")
    users_shell = subprocess.Popen(["sleep", "3000"], cwd=work_tree, env={})
    neighbour = start_scattering(place, make_unruly(place, AS_ON_MACOS, "neighbour"))
    listed = {each["pid"]: each["round"] for each in place.run(project, "status", "--json").json["processes"]}
    assert {each.pid for each in ours} <= listed.keys()
    assert [listed[each.pid] for each in ours if not each.cmdline()[0].startswith("unmarked")] == [1, 1]
    assert "build: python3 scatter.py" in place.run(project, "status").out
    (project / "qaloop.toml").write_text("[app\n")

    stopped = place.run(project, "stop")

    assert (stopped.exit_code, supervisor.wait()) == (0, 0)
    assert str(report_of(project)) in stopped.out and report_of(project).exists()
    assert len(scattered(place)) == len(NAMES) and not set(ours) & set(scattered(place))
    assert (neighbour.poll(), users_shell.poll()) == (None, None)
    assert place.run(project, "stop").out == "No night is running here.\n"
    users_shell.kill()
    users_shell.wait()


def test_the_deadline_ends_everything_even_while_the_tracker_is_locked(place):
    place.shift_clock(0)
    project = make_unruly(place, AS_ON_MACOS)
    supervisor = start_scattering(place, project, "run", "8h")

    with closing(sqlite3.connect(project / ".qaloop/tracker.db", timeout=60)) as tracker:
        tracker.execute("BEGIN EXCLUSIVE")
        place.shift_clock(8 * 3600 - 59)
        wait_for(lambda: not scattered(place))

    assert supervisor.wait() == 3
    assert place.left_behind() == []
    night = place.run(project, "status", "--json").json
    assert night["reason"] == "No round reached the app. The deadline came."
    assert report_of(project).exists()
    assert night["seconds"]["slept"] == pytest.approx(8 * 3600 - 59, abs=2)
    assert "The machine slept for 7h 59m." in supervisor.log.read_text()


def test_a_clock_that_is_put_back_does_not_lengthen_the_night(place):
    place.shift_clock(0)
    project = make_unruly(place)
    supervisor = place.start(project, "run", "20s")
    wait_for(lambda: "runs until" in supervisor.log.read_text())

    place.shift_clock(-3600)

    supervisor.wait(600)
    assert place.left_behind() == []
    night = place.run(project, "status", "--json").json
    assert datetime.fromisoformat(night["ended"]) > datetime.fromisoformat(night["started"])
    assert night["reason"].endswith("The deadline came.")


def test_a_services_stop_command_runs_when_all_of_qaloop_was_killed(place):
    stops = place.folder / "stops"
    service = f"""
[[app.services]]
name = "queue"
start = "sleep 3000"
ready = "touch {place.folder}/ready; false"
stop = "echo stopped >> {stops}"
"""
    project = make_project(place.folder / "app", {"index.html": SOUND_PAGE}, STATIC + service + AS_ON_MACOS)
    supervisor = place.start(project, "run", "1h")
    wait_for((place.folder / "ready").exists)
    place.kill_all()
    supervisor.wait()
    assert not stops.exists()

    assert place.run(project, "stop").exit_code == 0

    assert stops.read_text() == "stopped\n"
    assert place.left_behind() == []


def test_a_night_whose_state_folder_is_removed_ends_and_says_why(place):
    project = make_unruly(place, "")
    supervisor = start_scattering(place, project)

    git(project, "clean", "-fdx")

    assert supervisor.wait() == 3
    assert "was removed" in supervisor.log.read_text() and "Traceback" not in supervisor.log.read_text()
    assert place.left_behind() == []
