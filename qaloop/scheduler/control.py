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
from qaloop.scheduler.stop_signals import STOPPED
from qaloop.scheduler.takeover import (
    POLL_SECONDS,
    AlreadyRunning,
    close_if_overdue,
    close_night,
    exclusive_access,
)
from qaloop.tracker.night_lock import NightLock

SILENT_SECONDS = 5.0
"""A supervisor that should end is killed once it has had no heartbeat for this long."""
STOP_SECONDS = 60.0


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
    stopped = _end_supervisor(project, interrupts=True)
    with exclusive_access(project) as tracker:
        night = tracker.nights.latest()
        if not night or (night.ended and not stopped):
            return None
        if night.ended:
            return night
        return close_night(project, tracker, night, "stopped", STOPPED)


def clean_up_lost_night(project: Project, supervisor: int | None = None) -> None:
    """Cleans up after a supervisor that died. `supervisor` is the id of one that is past its deadline."""
    beat = NightLock(project.state_folder).last_heartbeat()
    if supervisor and beat and beat.pid == supervisor:
        _end_supervisor(project, interrupts=False)
    with suppress(AlreadyRunning), exclusive_access(project) as tracker:
        if close_if_overdue(project, tracker) or tracker.nights.latest():
            write_report(project, tracker)


def _end_supervisor(project: Project, interrupts: bool) -> bool:
    """Waits until the supervisor has gone, killing it if it hangs. False if there was none."""
    lock = NightLock(project.state_folder)
    if not (holder := lock.holder()) or holder.pid == os.getpid():
        return False
    if interrupts:
        send_signals([holder], signal.SIGINT)
    began = time.monotonic()
    while lock.holder() == holder:
        waited, beat = time.monotonic() - began, lock.last_heartbeat()
        is_silent = beat and beat.night and beat.age > SILENT_SECONDS
        if is_silent or lock.is_hung() or waited > STOP_SECONDS:
            send_signals([holder], signal.SIGKILL)
        wait_for_exit([holder], POLL_SECONDS)
    return True
