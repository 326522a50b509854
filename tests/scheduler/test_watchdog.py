"""The first level of the watchdog, and what the user sees, through the real program."""

import os
import pty
import resource
import signal
import subprocess

import psutil
import pytest

from tests.support.command_line import PROGRAM, environment
from tests.support.nights.place import command_of, heed_hangups, wait_for
from tests.support.nights.unruly import make_unruly, scattered, start_scattering
from tests.support.projects import SOUND_PAGE, STATIC, make_project

pytestmark = pytest.mark.long

HANGING_BROWSER = "#!/bin/sh\ntrap '' TERM\nsleep 3000\n"


def rounds_of(place, project):
    return place.run(project, "status", "--json").json["rounds"]


def test_a_silent_round_is_ended_and_the_loop_goes_on_but_a_long_build_is_no_stall(place):
    browser = place.folder / "browser"
    browser.write_text(HANGING_BROWSER)
    browser.chmod(0o755)
    place.env["QALOOP_BROWSER"] = str(browser)
    config = STATIC + 'build = "sleep 12"\n[night]\nstall = "10s"\n'
    project = make_project(place.folder / "app", {"index.html": SOUND_PAGE}, config)
    supervisor = place.start(project, "run", "1h")
    wait_for(lambda: "Round 1" in supervisor.log.read_text())
    first = wait_for(lambda: [each for each in place.processes() if command_of(each) == ["sleep", "3000"]])

    wait_for(lambda: "Round 2" in supervisor.log.read_text())

    assert not set(first) & set(place.processes())
    night = place.run(project, "status", "--json").json
    assert (night["rounds"][0]["outcome"], night["state"]) == ("stalled", "running")
    assert night["seconds"]["stalled"] >= 10 and night["seconds"]["worked"] >= 12
    assert "stalled: It was silent for 10s (night.stall)." in supervisor.log.read_text()
    assert "\x1b" not in supervisor.log.read_text()


def test_a_round_that_freezes_during_its_build_is_a_stall(place):
    project = make_unruly(place, '[night]\nstall = "6s"\n')
    supervisor = start_scattering(place, project)
    ours = scattered(place)

    next(filter(is_worker, place.processes())).suspend()

    wait_for(lambda: "stalled" in supervisor.log.read_text())
    assert not set(ours) & set(scattered(place))


def test_a_killed_round_takes_its_processes_with_it_and_a_full_disk_only_pauses_the_night(place):
    project = make_unruly(place)
    supervisor = start_scattering(place, project)
    ours, limits = scattered(place), psutil.Process(supervisor.pid)
    worker = next(each for each in limits.children(recursive=True) if is_worker(each))

    limits.rlimit(resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))
    worker.send_signal(signal.SIGKILL)
    wait_for(lambda: "cannot be used" in supervisor.log.read_text())
    assert not scattered(place)
    limits.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))

    wait_for(lambda: len(scattered(place)) == len(ours))
    first, second = rounds_of(place, project)
    assert (first["outcome"], second["outcome"]) == ("failed", None)
    assert "killed by signal 9" in first["summary"]


def is_worker(process):
    return "qaloop.rounds" in command_of(process) and "qaloop.rounds" in command_of(process.parent())


def test_an_app_that_does_not_start_gives_one_message_and_exit_code_3(place):
    config = STATIC.replace("python3 -m http.server {port} --bind 127.0.0.1", "sh start.sh {port}")
    project = make_project(place.folder / "app", {"start.sh": "echo no such table; exit 7"}, config)

    ran = place.run(project, "run", "1h")

    assert ran.exit_code == 3
    assert (ran.out + ran.err).count("no such table") == 1
    assert "exited with 7" in ran.err and "no such table" in ran.err
    assert place.left_behind() == []


def test_a_missing_browser_gives_one_message_and_exit_code_3(place):
    place.env["QALOOP_BROWSER"] = "/no/such/browser"
    project = make_project(place.folder / "app", {"index.html": SOUND_PAGE})

    ran = place.run(project, "run", "1h")

    assert ran.exit_code == 3
    assert (ran.out + ran.err).count("/no/such/browser") == 1
    assert "/no/such/browser" in ran.err and "Install Chromium" in ran.err


def test_a_terminal_shows_the_night_live_and_closing_it_leaves_nothing(place):
    project = make_unruly(place)
    screen, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    env = environment(TERM="xterm", COLUMNS="100", **place.env)
    supervisor = subprocess.Popen(
        [PROGRAM, "run", "1h", "--jobs", "2"], cwd=project, env=env, preexec_fn=heed_hangups, **streams
    )
    os.close(terminal)
    shown = b""
    while not all(
        part in shown for part in (b"round 1: survey", b"round 2: survey", b"survey\x1b[0m  build")
    ):
        shown += os.read(screen, 4096)

    os.close(screen)
    supervisor.send_signal(signal.SIGHUP)

    assert "left · 0 tickets filed · 0 fixed" in shown.decode(errors="replace")
    supervisor.wait()
    assert place.left_behind() == []
    assert [each["outcome"] for each in rounds_of(place, project)] == ["cut", "cut"]
