"""Starting and stopping a night from another process."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.process.owners import send_signals, wait_for_exit
from qaloop.process.programs import BackgroundProcess, python_module
from qaloop.reports.morning import write_report
from qaloop.scheduler.stopping import STOPPED
from qaloop.scheduler.takeover import POLL_SECONDS, AlreadyRunning, close_if_overdue, close_night, sole_hold
from qaloop.tracker.night_lock import NightLock

ANSWER_SECONDS = 5.0
"""A supervisor that is to end, and has not beaten for this long, has it done for it."""
LAST_SECONDS = 60.0


def start_night(project: Project, arguments: Sequence[str]) -> BackgroundProcess:
    """`qaloop run` with these arguments, outliving the caller. Its output goes to `.qaloop/night.log`."""
    with (project.make_state_folder() / "night.log").open("wb") as log:
        return BackgroundProcess(
            python_module("qaloop", "run", *arguments), folder=project.root, log=log, is_detached=True
        )


def stop_night(project: Project) -> Night | None:
    """Returns once nothing of the night is left and its report is written; None if there was none to stop."""
    if not project.state_folder.is_dir():
        return None
    stopped = _end_supervisor(project, is_asked=True)
    with sole_hold(project) as tracker:
        night = tracker.nights.latest()
        if not night or (night.ended and not stopped):
            return None
        if night.ended:
            return night
        return close_night(project, tracker, night, "stopped", STOPPED)


def sweep_up(project: Project, supervisor: int | None = None) -> None:
    """Clears what a lost supervisor left. `supervisor` is the id of one that has outstayed its deadline."""
    beat = NightLock(project.state_folder).last_heartbeat()
    if supervisor and beat and beat.pid == supervisor:
        _end_supervisor(project, is_asked=False)
    with suppress(AlreadyRunning), sole_hold(project) as tracker:
        if interrupted := close_if_overdue(project, tracker):
            write_report(project, tracker, interrupted)
        elif night := tracker.nights.latest():
            write_report(project, tracker, night)


def _end_supervisor(project: Project, is_asked: bool) -> bool:
    """Whether there was one. It is killed only if it shows no sign of life."""
    lock = NightLock(project.state_folder)
    if not (holder := lock.holder()) or holder.pid == os.getpid():
        return False
    if is_asked:
        send_signals([holder], signal.SIGINT)
    began = time.monotonic()
    while lock.holder() == holder:
        waited, beat = time.monotonic() - began, lock.last_heartbeat()
        is_silent = beat and beat.night and beat.age > ANSWER_SECONDS
        if is_silent or lock.is_hung() or waited > LAST_SECONDS:
            send_signals([holder], signal.SIGKILL)
        wait_for_exit([holder], POLL_SECONDS)
    return True
