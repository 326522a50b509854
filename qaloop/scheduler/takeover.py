"""Taking the project's night lock, and cleaning up after a supervisor that died."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from qaloop.core.errors import CannotRun
from qaloop.core.events import NightEnded, NightResumed, RoundEnded
from qaloop.core.nights import Night, NightState
from qaloop.core.polling import Poll
from qaloop.core.project import Project
from qaloop.core.record import now
from qaloop.gate.fix_commits import adopt_lost_commits
from qaloop.process.owners import end_processes, send_signals, wait_for_exit
from qaloop.reports.morning import write_report
from qaloop.scheduler.night_processes import end_night_processes, remove_night_folder, switch_owner
from qaloop.tracker.night_lock import HUNG_SECONDS, NightLock
from qaloop.tracker.tracker import Tracker

POLL_SECONDS = 0.05
LOST = "The night's supervisor died or hung."


class AlreadyRunning(CannotRun):
    pass


@contextmanager
def exclusive_access(project: Project) -> Iterator[Tracker]:
    """Holds the night lock, with nothing of an earlier night left. A hung supervisor is killed."""
    lock = NightLock(project.make_state_folder())
    _acquire(lock, project)
    try:
        lost = lock.last_heartbeat()
        lock.beat(None, lost.corrected_now() if lost else None)
        end_processes(switch_owner(project), grace=0)
        end_night_processes(project)
        remove_night_folder(project)  # Before the tracker is written: it may be what filled the disk.
        tracker = Tracker(project)
        tracker.nights.lock = lock
        if night := tracker.nights.latest():
            adopt_lost_commits(project, tracker, night)
        if night and not night.ended:
            seen = tracker.nights.last_seen(night)
            seen = max(seen, lost.at) if lost and lost.night == night.id else seen
            cut = RoundEnded(at=seen, outcome="cut", summary=LOST)
            tracker.nights.record_all(
                night.id, [(each.number, cut) for each in night.rounds if not each.ended]
            )
        yield tracker
    finally:
        lock.release()


def close_night(project: Project, tracker: Tracker, night: Night, state: NightState, reason: str) -> Night:
    """Ends an interrupted night that will not be resumed, and writes its report."""
    seen = tracker.nights.last_seen(night)
    at = max(seen, min(now(), night.deadline))
    ending = NightResumed(at=at, last_seen=seen), NightEnded(at=at, state=state, reason=f"{LOST} {reason}")
    tracker.nights.record_all(night.id, [(None, event) for event in ending])
    closed = tracker.nights.get(night.id)
    write_report(project, tracker)
    return closed


def close_if_overdue(project: Project, tracker: Tracker) -> Night | None:
    """Closes an interrupted night whose deadline has passed. Returns one that can still be resumed."""
    night = tracker.nights.latest()
    if not night or night.ended:
        return None
    if now() < night.deadline:
        return night
    close_night(project, tracker, night, "failed", "The deadline came before it could be resumed.")
    return None


def _acquire(lock: NightLock, project: Project) -> None:
    """Waits for the lock, unless a new heartbeat shows a running night: the holder may be about to go."""
    began, poll = time.monotonic(), Poll(2 * HUNG_SECONDS, every=POLL_SECONDS)
    while not lock.try_acquire():
        holder, beat = lock.holder(), lock.last_heartbeat()
        if holder and lock.is_hung():
            send_signals([holder], signal.SIGKILL)
            wait_for_exit([holder], POLL_SECONDS)
        elif (holder and beat and beat.night and beat.uptime > began) or not poll.again_blocking():
            raise AlreadyRunning(
                f"A night is already running in {project.root}. "
                "See `qaloop status`, or end it with `qaloop stop`."
            )
