"""One run of the loop, up to a hard deadline: begun or resumed, supervised, reported and cleared away."""

import asyncio
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qaloop.core import events
from qaloop.core.events import Event
from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.core.record import now
from qaloop.process.owners import OWNER
from qaloop.process.programs import BackgroundProcess, python_module
from qaloop.reports.morning import write_report
from qaloop.sandbox.workspace import Workspace, open_workspace
from qaloop.scheduler.awake import kept_awake
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.readiness import jobs_for, notices_for, require_usable
from qaloop.scheduler.remains import (
    end_night_processes,
    guard_owner,
    mark,
    note_night_folder,
    remove_night_folder,
)
from qaloop.scheduler.stopping import StopSignals, stop_signals
from qaloop.scheduler.supervisor import Show, Supervisor
from qaloop.scheduler.takeover import close_if_overdue, close_night, sole_hold
from qaloop.tracker.tracker import Tracker


def run_night(project: Project, plan: Plan, show: Show) -> Night:
    """Resumes an interrupted night if there is one. Returns once nothing of it is left running, and its
    report is written."""
    with stop_signals() as signals, sole_hold(project) as tracker:
        interrupted = close_if_overdue(project, tracker)
        earlier = interrupted and stored_plan(tracker, interrupted)
        if interrupted and earlier and not (plan.ticket or earlier.ticket):
            return supervise(project, tracker, plan.resuming(earlier), interrupted, signals, show)
        if interrupted:
            close_night(project, tracker, interrupted, "failed", "Another night took its place.")
        return supervise(project, tracker, plan, None, signals, show)


def stored_plan(tracker: Tracker, night: Night) -> Plan | None:
    stored = tracker.nights.plans().get(night.id)
    return Plan.model_validate_json(stored) if stored else None


def supervise(
    project: Project, tracker: Tracker, plan: Plan, resumed: Night | None, signals: StopSignals, show: Show
) -> Night:
    """Needs the sole hold on the project."""
    project, plan = project.with_backend(plan.backend), plan.noting(project)
    with _guarded(project, plan) as workspace:
        require_usable(workspace, plan)
        if resumed and resumed.commit and workspace.source:
            source = workspace.source.model_copy(update={"base_commit": resumed.commit})
            workspace = workspace.model_copy(update={"source": source})
        night = resumed or _begin(workspace, tracker, plan)
        with kept_awake(project.config.night.keep_awake) as may_sleep:
            notices = [*notices_for(workspace, plan), *filter(None, [may_sleep])]
            opening: list[Event] = [events.NightStarted(night=night.id, deadline=night.deadline)]
            if resumed:
                opening.append(events.NightResumed(last_seen=tracker.nights.last_seen(resumed)))
            opening += [events.Notice(text=text) for text in notices]
            plan = plan.model_copy(update={"jobs": jobs_for(workspace, plan)})
            asyncio.run(Supervisor(workspace, plan, tracker, night, signals, show).run(opening))
        tracker.nights.lock.beat(None)
        night = tracker.nights.get(night.id)
        try:
            write_report(project, tracker, night)
        except OSError:  # The work trees may be what filled the disk.
            remove_night_folder(project)
            write_report(project, tracker, night)
        return night


def _begin(workspace: Workspace, tracker: Tracker, plan: Plan) -> Night:
    source = workspace.source
    branch = source.free_branch(now().astimezone().date()) if source else None
    commit = source.base_commit if source else None
    return tracker.nights.begin(plan.deadline, commit, branch, plan.model_dump_json())


@contextmanager
def _guarded(project: Project, plan: Plan) -> Iterator[Workspace]:
    """However this process ends, the night's processes and work trees go."""
    arguments = (str(project.root), str(plan.deadline.timestamp()))
    with Path(os.devnull).open("wb") as nowhere:
        guard = BackgroundProcess(
            python_module("qaloop.scheduler.guard", *arguments),
            environment=os.environ | {OWNER: mark(guard_owner(project))},
            log=nowhere,
            is_detached=True,
            has_lifeline=True,
        )
    try:
        with open_workspace(project) as workspace:
            try:
                note_night_folder(project, workspace.folder)
                yield workspace
            finally:
                end_night_processes(project)
        remove_night_folder(project)
    finally:
        guard.stop(signal.SIGKILL)
