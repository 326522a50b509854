"""Scheduled nights through the real program, on a clock that the test moves."""

import signal
import time
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from qaloop.core.project import find_project
from qaloop.scheduler.plan import NightOptions
from qaloop.scheduler.timers.due import status_of
from qaloop.scheduler.timers.schedules import Schedule, parse_window, save_schedules
from qaloop.tracker.tracker import Tracker
from tests.support.nights.place import wait_for
from tests.support.nights.unruly import make_unruly, scattered, start_scattering

pytestmark = pytest.mark.long

EVENING = datetime(2030, 3, 30, 22, tzinfo=UTC)
"""23:00 in Berlin, on the night in which summer time begins."""


def set_clock(place, moment):
    place.env["TZ"] = "Europe/Berlin"
    place.shift_clock(moment.timestamp() - time.time() - place.shift)


def night_of(project):
    return Tracker(find_project(project)).nights.latest()


def test_projects_take_turns_in_a_window_that_was_missed_and_none_runs_twice(place):
    shop, broken, blog = (make_unruly(place, name=name) for name in ("shop", "broken", "blog"))
    set_clock(place, EVENING - timedelta(hours=1))
    timer = place.start(place.folder, "schedule", broken, shop, blog, "--from", "11pm", "--until", "7am")
    wait_for(lambda: "The next window opens Sat 30 Mar 23:00" in timer.log.read_text())
    (broken / "qaloop.toml").write_text("[app\n")

    set_clock(place, EVENING + timedelta(hours=1))
    wait_for(lambda: scattered(place))
    assert abs(night_of(shop).deadline - (EVENING + timedelta(hours=4))) < timedelta(minutes=5)
    assert not night_of(blog)

    set_clock(place, EVENING + timedelta(minutes=5))
    place.run(shop, "stop")
    wait_for(lambda: night_of(blog))
    assert night_of(blog).deadline == EVENING + timedelta(hours=7), "07:00, summer time"

    timer.send_signal(signal.SIGINT)
    assert timer.wait() == 0
    assert place.left_behind() == []
    assert [(night_of(each).id, night_of(each).state) for each in (shop, blog)] == [(1, "stopped")] * 2
    assert f"{broken}/qaloop.toml" in timer.log.read_text()


def test_the_installed_timer_resumes_a_night_that_hung_and_one_that_a_shutdown_ended(place, monkeypatch):
    project, file = make_unruly(place), place.folder / "schedule.json"
    window = parse_window("23:00", "07:00", "daily")
    save_schedules(file, [Schedule(projects=(project,), window=window, choices=NightOptions())])
    file.with_suffix(".env").write_bytes(b"\xef\xbb\xbfMADE_UP_KEY=a$b\r\n")
    set_clock(place, EVENING)
    timer = start_scattering(place, project, "schedule", "tick", file)
    first, ours = night_of(project), set(scattered(place))
    supervisor = psutil.Process(place.run(project, "status", "--json").json["supervisor"])
    assert supervisor.environ()["MADE_UP_KEY"] == "a$b"
    assert place.run(project, "schedule", "tick", file).out == "", "a second timer leaves it alone"

    supervisor.suspend()

    wait_for(lambda: set(scattered(place)) - ours)
    assert not ours & set(scattered(place))
    night = night_of(project)
    assert (night.id, night.deadline, night.state) == (1, first.deadline, "running")

    timer.terminate()
    timer.wait()
    assert place.left_behind() == []
    assert place.run(project, "schedule", "tick", file).out == "", "stop means stop"
    monkeypatch.setattr(psutil, "boot_time", lambda: night_of(project).ended.timestamp() + 60)
    assert status_of(project).needs_resuming
