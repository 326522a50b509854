"""One run of the loop, up to a hard deadline."""

import asyncio
import signal
from dataclasses import asdict
from datetime import timedelta

from qaloop.core import events
from qaloop.core.events import Emit, Event
from qaloop.core.nights import Night, NightState
from qaloop.core.project import Project
from qaloop.core.record import now
from qaloop.reports.morning import write_report
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import Workspace, open_workspace
from qaloop.scheduler.choice import Choice, Chooser
from qaloop.scheduler.lock import only_night
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.readiness import notices_for, obstacles_in, require_usable
from qaloop.scheduler.watchdog import Watchdog
from qaloop.tracker.tracker import Tracker

WINDING_UP = timedelta(seconds=3)
"""Rounds end this long before the deadline, so that the night itself is over by then."""


def run_night(project: Project, plan: Plan, show: Emit) -> Night:
    """Returns once nothing of it is left running, and its report is written."""
    with only_night(project), open_workspace(project) as workspace:
        require_usable(workspace, plan)
        tracker = Tracker(project)
        night = asyncio.run(_Supervisor(workspace, plan, tracker, show).run())
        write_report(project, tracker, night)
        return night


class _Supervisor:
    def __init__(self, workspace: Workspace, plan: Plan, tracker: Tracker, show: Emit) -> None:
        source = workspace.source
        self._workspace, self._plan, self._tracker, self._show = workspace, plan, tracker, show
        self._branch = source.free_branch(now().astimezone().date()) if source else None
        self._night = tracker.nights.begin(
            plan.deadline, source.base_commit if source else None, self._branch
        )
        self._stop = asyncio.Event()
        self._round: int | None = None
        self._spent = 0.0
        self._was_reached = False
        self._told: set[str] = set()

    async def run(self) -> Night:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        self._emit(events.NightStarted(night=self._night.id, deadline=self._plan.deadline))
        for text in notices_for(self._workspace, self._plan):
            self._emit(events.Notice(text=text))
        state, reason = await self._run_rounds()
        self._round = None
        self._emit(events.NightEnded(state=state, reason=reason))
        return self._tracker.nights.get(self._night.id)

    async def _run_rounds(self) -> tuple[NightState, str]:
        chooser = Chooser(self._plan, set(obstacles_in(self._workspace)))
        reason, trouble = "The deadline came.", ""
        while not self._stop.is_set() and now() < self._plan.deadline - WINDING_UP:
            if not (choice := chooser.choose(self._tracker.tickets.in_states("open"))):
                reason = f"No round could go on. {trouble}" if trouble else "Nothing was left to do."
                break
            self._round = (self._round or 0) + 1
            self._emit(events.RoundStarted(number=self._round, kind=choice.kind, ticket=choice.ticket))
            ended = await Watchdog(self._job(choice, self._round), self._emit).run(self._stop)
            self._emit(ended)
            chooser.learn(choice.kind, ended)
            trouble = ended.summary if ended.outcome in ("failed", "stalled") else ""
        if self._stop.is_set():
            return "stopped", "It was stopped."
        if self._round and not self._was_reached and (trouble or self._plan.only != ("fix",)):
            return "failed", f"No round reached the app. {trouble or reason}"
        return "finished", reason

    def _job(self, choice: Choice, number: int) -> Job:
        source = self._workspace.source
        return Job(
            **asdict(choice),
            night=self._night.id,
            number=number,
            workspace=self._workspace,
            deadline=self._plan.deadline - WINDING_UP,
            commit=(source and self._branch and source.tip(self._branch)) or self._night.commit,
            branch=self._branch,
            budget_usd=self._workspace.project.config.model.budget_usd - self._spent,
        )

    def _emit(self, event: Event) -> None:
        match event:
            case events.Notice(text=text):
                if text in self._told:
                    return
                self._told.add(text)
            case events.AppReached():
                self._was_reached = True
            case events.ModelReplied():
                self._spent += event.cost_usd
        if not isinstance(event, events.Progress):
            self._tracker.nights.record(self._night.id, self._round, event)
        self._show(event)
