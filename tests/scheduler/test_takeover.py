"""The second level of the watchdog: a supervisor that dies or hangs."""

import shutil
import signal
import time

import pytest

from tests.support.nights.place import wait_for
from tests.support.nights.unruly import AS_ON_MACOS, make_unruly, scattered, start_scattering

pytestmark = pytest.mark.long


def status(place, project):
    return place.run(project, "status", "--json").json


def test_a_killed_supervisor_leaves_nothing_and_does_not_read_as_running(place):
    project = make_unruly(place, AS_ON_MACOS)
    supervisor = start_scattering(place, project)

    supervisor.kill()

    wait_for(lambda: not place.left_behind())
    night = status(place, project)
    assert (night["state"], [each["outcome"] for each in night["rounds"]]) == ("interrupted", ["cut"])
    assert (project / ".qaloop/reports/night-1.html").exists()
    assert "`qaloop run` resumes it" in place.run(project, "status").out


def test_the_next_run_resumes_the_night_with_its_deadline_and_clears_what_was_left(place):
    place.shift_clock(0)
    project = make_unruly(place, AS_ON_MACOS)
    start_scattering(place, project, "run", "1h", "--only", "survey")
    first, orphans, folders = status(place, project), scattered(place), set(place.temp.iterdir())
    place.kill_all(sparing=orphans)
    place.shift_clock(-3600)
    time.sleep(2)

    resumed = start_scattering(place, project, "run", "5h")

    night = status(place, project)
    assert (night["id"], night["deadline"], night["state"]) == (1, first["deadline"], "running")
    assert [each["outcome"] for each in night["rounds"]] == ["cut", None]
    assert night["seconds"]["interrupted"] >= 2, (
        "the time without a supervisor counts, whatever the clock says"
    )
    assert not set(orphans) & set(scattered(place))
    assert not folders & set(place.temp.iterdir())
    assert "No model is configured" not in resumed.log.read_text(), "--only survey still holds"


def test_a_second_night_is_refused_unless_the_first_supervisor_hangs(place):
    project = make_unruly(place)
    first = start_scattering(place, project)
    deadline, ours = status(place, project)["deadline"], scattered(place)
    refused = place.run(project, "run", "1m")
    assert refused.exit_code == 3 and "A night is already running" in refused.err

    copy = shutil.copytree(project, place.folder / "copy")
    assert place.run(copy, "stop").exit_code == 0
    assert scattered(place) == ours, "a copy of the project has no hold on the original's night"

    first.send_signal(signal.SIGSTOP)
    start_scattering(place, project, "run", "5h")

    assert first.wait() == -signal.SIGKILL
    assert status(place, project)["deadline"] == deadline
    assert not set(ours) & set(scattered(place))


def test_the_deadline_is_kept_for_a_supervisor_that_hangs(place):
    place.shift_clock(0)
    project = make_unruly(place, AS_ON_MACOS)
    supervisor = start_scattering(place, project)
    supervisor.send_signal(signal.SIGSTOP)
    assert status(place, project)["state"] == "interrupted"

    place.shift_clock(3600)

    assert supervisor.wait(240) == -signal.SIGKILL
    wait_for(lambda: not place.left_behind())
    night = status(place, project)
    assert night["state"] == "failed" and "died or hung" in night["reason"]
    assert (project / ".qaloop/reports/night-1.html").exists()
