"""Which scheduled night is due, and running it.

The timer keeps asking "is a window open that has had no night?", and never "is it 23:00?". So a start that
sleep, a reboot or the change to summer time skipped is simply late.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from qaloop.core.nights import Night
from qaloop.core.project import find_project, stored_project
from qaloop.core.record import now
from qaloop.scheduler.night import stored_plan, supervise
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.stop_signals import TERMINATED, stop_signals
from qaloop.scheduler.supervisor import Show
from qaloop.scheduler.takeover import close_if_overdue, exclusive_access
from qaloop.tracker.tracker import Tracker

SHORTEST = timedelta(seconds=10)


@dataclass(frozen=True)
class ProjectStatus:
    """What the timer needs to know of one project's nights."""

    windows: frozenset[str | None] = frozenset()
    """The names of the windows that have had their night."""
    is_running: bool = False
    has_the_turn: bool = False
    """Its running night is a scheduled one, which the other projects wait for."""
    needs_resuming: bool = False
    supervisor: int | None = None
    """The id of the process that held its night lock last."""


def status_of(root: Path) -> ProjectStatus:
    project = stored_project(root)
    if not project.state_folder.is_dir():
        return ProjectStatus()
    tracker = Tracker(project)
    night = tracker.nights.latest()
    plans = {number: Plan.model_validate_json(plan) for number, plan in tracker.nights.plans().items()}
    plan, lock = plans.get(night.id) if night else None, tracker.nights.lock
    is_running = lock.is_held() and not lock.is_hung()
    beat = lock.last_heartbeat()
    return ProjectStatus(
        supervisor=beat.pid if beat else None,
        windows=frozenset(each.window for each in plans.values()),
        is_running=is_running,
        has_the_turn=is_running and bool(plan and plan.window),
        needs_resuming=bool(night and not is_running and (not night.ended or _was_shut_down(night, plan))),
    )


def deadline_of_next(closes: datetime, at: datetime, waiting: int) -> datetime | None:
    """The deadline of the next project's night: an equal share of what is left of the window."""
    return closes - (closes - at) * (waiting - 1) / waiting if closes - at >= SHORTEST else None


def run_due(root: Path, plan: Plan | None, show: Show) -> Night | None:
    """Resumes the project's night, or else begins the planned one.

    Whether either is due is decided again under the lock, so that two timers never run one night twice.
    """
    with stop_signals() as signals, exclusive_access(stored_project(root)) as tracker:
        night = close_if_overdue(stored_project(root), tracker) or tracker.nights.latest()
        earlier = night and stored_plan(tracker, night)
        if night and earlier and (not night.ended or _was_shut_down(night, earlier)):
            project = find_project(root, earlier.url, earlier.allow_writes, earlier.allow_remote)
            return supervise(project, tracker, earlier, night, signals, show)
        if plan and plan.window not in status_of(root).windows:
            project = find_project(root, allow_remote=plan.allow_remote)
            return supervise(project, tracker, plan, None, signals, show)
        return None


def _was_shut_down(night: Night, plan: Plan | None) -> bool:
    """Whether a scheduled night was ended by a shutdown, and still has time left."""
    if not (plan and plan.window and night.ended and night.reason == TERMINATED):
        return False
    return night.ended.timestamp() < psutil.boot_time() and now() + SHORTEST < night.deadline
