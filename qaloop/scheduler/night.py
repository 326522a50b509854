"""One night from start to end: begin or resume it, supervise it, write its report and clean up."""

import asyncio
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from wakepy import keep

from qaloop.core import events
from qaloop.core.events import Event
from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.core.record import now
from qaloop.gate.fix_commits import adopt_lost_commits
from qaloop.gate.merging import update_branches
from qaloop.process.owners import OWNER
from qaloop.process.programs import BackgroundProcess, python_module
from qaloop.reports.morning import write_report
from qaloop.rules.outgrown import doubt_tickets_of_changed_rules
from qaloop.sandbox.workspace import Workspace, open_workspace
from qaloop.scheduler.night_processes import (
    end_night_processes,
    mark,
    record_night_folder,
    remove_night_folder,
    switch_owner,
)
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.preflight import jobs_for, notices_for, require_usable
from qaloop.scheduler.stop_signals import StopSignals, stop_signals
from qaloop.scheduler.supervisor import Show, Supervisor
from qaloop.scheduler.takeover import close_if_overdue, close_night, exclusive_access
from qaloop.tracker.tracker import Tracker

MAY_SLEEP = (
    "qaloop could not keep this machine awake. If it sleeps, so does the night, and the report says when."
)


def run_night(project: Project, plan: Plan, show: Show) -> Night:
    """Runs a night, or resumes an interrupted one.

    Returns once nothing of it is left running, and its report is written.
    """
    with stop_signals() as signals, exclusive_access(project) as tracker:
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
    """Runs the night's rounds and writes its report. The caller must have `exclusive_access`."""
    project, plan = project.with_backend(plan.backend), plan.with_flags_of(project)
    with _night_workspace(project, plan) as workspace:
        require_usable(workspace, plan)
        if resumed and resumed.commit and workspace.source:
            source = workspace.source.model_copy(update={"base_commit": resumed.commit})
            workspace = workspace.model_copy(update={"source": source})
        update_branches(project, tracker)
        night = resumed or _begin(workspace, tracker, plan)
        doubt_tickets_of_changed_rules(project, tracker, night.id)
        with _kept_awake(project.config.night.keep_awake) as may_sleep:
            notices = [*notices_for(workspace, plan), *filter(None, [may_sleep])]
            opening: list[Event] = [events.NightStarted(night=night.id, deadline=night.deadline)]
            if resumed:
                opening.append(events.NightResumed(last_seen=tracker.nights.last_seen(resumed)))
            opening += [events.Notice(text=text) for text in notices]
            plan = plan.model_copy(update={"jobs": jobs_for(workspace, plan)})
            asyncio.run(Supervisor(workspace, plan, tracker, night, signals, show).run(opening))
        tracker.nights.lock.beat(None)
        night = tracker.nights.get(night.id)
        adopt_lost_commits(project, tracker, night)  # The deadline may have ended a round in mid-commit.
        try:
            write_report(project, tracker)
        except OSError:  # The work trees may be what filled the disk.
            remove_night_folder(project)
            write_report(project, tracker)
        return night


def _begin(workspace: Workspace, tracker: Tracker, plan: Plan) -> Night:
    source = workspace.source
    branch = source.free_branch(now().astimezone().date()) if source else None
    commit = source.base_commit if source else None
    return tracker.nights.begin(plan.deadline, commit, branch, plan.model_dump_json())


@contextmanager
def _night_workspace(project: Project, plan: Plan) -> Iterator[Workspace]:
    """A workspace whose processes and work trees are removed however this process ends."""
    arguments = (str(project.root), str(plan.deadline.timestamp()))
    with Path(os.devnull).open("wb") as nowhere:
        switch = BackgroundProcess(
            python_module("qaloop.scheduler.dead_mans_switch", *arguments),
            environment=os.environ | {OWNER: mark(switch_owner(project))},
            log=nowhere,
            is_detached=True,
            has_lifeline=True,
        )
    try:
        with open_workspace(project) as workspace:
            try:
                record_night_folder(project, workspace.folder)
                yield workspace
            finally:
                end_night_processes(project)
        remove_night_folder(project)
    finally:
        switch.stop(signal.SIGKILL)


@contextmanager
def _kept_awake(is_wanted: bool) -> Iterator[str | None]:
    """Keeps the machine from sleeping. Gives a warning if it cannot, and the machine has a battery."""
    if not is_wanted:
        yield None
        return
    with keep.running(on_fail="pass") as mode:
        yield MAY_SLEEP if not mode.active and psutil.sensors_battery() else None
