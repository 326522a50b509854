"""The loop of a night: it starts rounds, hears them, and waits for nothing without a limit."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime, timedelta
from functools import partial

from qaloop.core import events
from qaloop.core.durations import format_duration
from qaloop.core.errors import CannotRun
from qaloop.core.events import Event
from qaloop.core.nights import Night, NightState
from qaloop.core.record import now
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import Workspace
from qaloop.scheduler.activity import Activities
from qaloop.scheduler.choice import LOOKING, Choice, Chooser, Done, Wait
from qaloop.scheduler.clock import NightClock, last_round_ends
from qaloop.scheduler.fix_time import FixTime
from qaloop.scheduler.journal import Journal
from qaloop.scheduler.ledger import READS, Ledger
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.readiness import obstacles_in
from qaloop.scheduler.remains import end_night_processes, remove_night_folder
from qaloop.scheduler.stopping import DEADLINE, StopSignals
from qaloop.scheduler.watchdog import LOOK_SECONDS, Watchdog
from qaloop.scheduler.work import Work, read_work
from qaloop.tracker.tracker import Tracker

Show = Callable[[int | None, Event], None]
"""Takes each event with the number of its round. It must not block."""
THINK_AGAIN = timedelta(seconds=10)
"""How often an idle lane looks for work that a running round, or a person, has made."""
TRACKER_PATIENCE = 15
"""In first pauses: about as long as failing rounds are borne."""
WRITE_SECONDS = 3.0


class Supervisor:
    def __init__(
        self,
        workspace: Workspace,
        plan: Plan,
        tracker: Tracker,
        night: Night,
        signals: StopSignals,
        show: Show,
    ) -> None:
        self._workspace, self._plan, self._tracker, self._night = workspace, plan, tracker, night
        self._signals, self._show = signals, show
        config, nights = workspace.project.config, tracker.nights
        beat = nights.lock.last_heartbeat()
        self._clock = NightClock(
            not_before=max(nights.last_seen(night), beat.corrected_now() if beat else now())
        )
        self._ends = last_round_ends(
            night.started, night.deadline, os.getloadavg()[0] / (os.cpu_count() or 1)
        )
        self._ledger, self._fix_time = Ledger(config.model.budget_usd), FixTime(nights.recent_commands())
        for number, event in nights.log(night.id, READS):
            self._ledger.hear(number, event)
        self._chooser = Chooser(
            plan, config, obstacles_in(workspace), self._ledger, self._fix_time, night.started, self._ends
        )
        self._journal = Journal(nights, night.id)
        self._activities = Activities(night.id)
        self._lanes: dict[int, asyncio.Task[None]] = {}
        self._troubled_since: datetime | None = None
        self._waiting: Wait | None = None

    async def run(self, opening: list[Event]) -> events.NightEnded:
        beating = asyncio.create_task(self._beat())
        try:
            for event in opening:
                self._emit(None, event)
            ended = self._ending(await self._run_rounds())
            self._emit(None, ended)
            await self._store_the_end()
            return ended
        finally:
            beating.cancel()
            self._journal.close()

    async def _store_the_end(self) -> None:
        project = self._workspace.project
        await asyncio.to_thread(end_night_processes, project)
        while not await asyncio.to_thread(self._journal.flush, WRITE_SECONDS):
            if self._journal.trouble:
                await asyncio.to_thread(remove_night_folder, project)  # It may be what filled the disk.
                if not await asyncio.to_thread(self._journal.flush, WRITE_SECONDS):
                    raise CannotRun(f"The night's end could not be stored. {self._journal.trouble}")

    async def _run_rounds(self) -> str:
        """Returns why it ended, once every round has."""
        planning = asyncio.create_task(self._plan_rounds())
        while not planning.done() and not self._why_cut():
            await asyncio.wait([planning], timeout=LOOK_SECONDS)
        reason = self._why_cut() or planning.result()
        planning.cancel()
        await asyncio.gather(*self._lanes.values())
        return reason

    async def _plan_rounds(self) -> str:
        while True:
            for lane in [lane for lane, task in self._lanes.items() if task.done()]:
                self._lanes.pop(lane).result()
            until = self._clock.now() + THINK_AGAIN
            if len(self._lanes) < self._plan.jobs:
                decision = await self._begin_next()
                if isinstance(decision, Choice):
                    continue
                if isinstance(decision, Wait):
                    until = min(until, decision.until)
                    self._tell_of(decision)
                elif not self._lanes:
                    return decision.reason
            while self._clock.now() < until and not any(task.done() for task in self._lanes.values()):
                if self._lanes:
                    await asyncio.wait(self._lanes.values(), timeout=1, return_when=asyncio.FIRST_COMPLETED)
                else:
                    await asyncio.sleep(LOOK_SECONDS)

    async def _begin_next(self) -> Choice | Wait | Done:
        try:
            work = await asyncio.to_thread(self._read_work)
        except CannotRun as error:
            return self._bear(str(error))
        self._troubled_since = None
        if reason := self._why_cut():
            return Done(reason)
        decision = self._chooser.choose(work, self._clock.now())
        if isinstance(decision, Choice):
            self._begin(decision, work.commit)
        return decision

    def _read_work(self) -> Work:
        """A round builds on the stored events of earlier ones, so none begins until they are stored."""
        if not self._journal.flush(WRITE_SECONDS):
            raise CannotRun(self._journal.trouble or "The tracker is busy.")
        return read_work(self._workspace, self._plan, self._tracker, self._night)

    def _bear(self, trouble: str) -> Wait | Done:
        at = self._clock.now()
        self._troubled_since = self._troubled_since or at
        if (borne := at - self._troubled_since) > self._chooser.back_off.first_pause * TRACKER_PATIENCE:
            return Done(f"{trouble} That lasted {format_duration(borne)}.")
        return Wait(at + timedelta(seconds=1), trouble)

    def _tell_of(self, wait: Wait) -> None:
        if not self._lanes and (not self._waiting or self._waiting.reason != wait.reason):
            self._waiting = wait
            self._emit(None, events.Waiting(reason=wait.reason, until=wait.until))

    def _begin(self, choice: Choice, commit: str | None) -> None:
        lane = next(lane for lane in range(1, self._plan.jobs + 1) if lane not in self._lanes)
        job = Job(
            **{field.name: getattr(choice, field.name) for field in fields(choice)},
            night=self._night.id,
            number=self._ledger.begun.total() + 1,
            workspace=self._workspace.model_copy(update={"folder": self._workspace.folder / str(lane)}),
            deadline=now() + (self._ends - self._clock.now()),
            commit=commit,
            branch=self._night.branch,
        )
        self._waiting = None
        began = events.RoundStarted(**job.model_dump(include={"number", "kind", "ticket", "budget_usd"}))
        self._emit(job.number, began)
        self._lanes[lane] = asyncio.create_task(self._watch(job))

    async def _watch(self, job: Job) -> None:
        emit = partial(self._emit, job.number)
        emit(await Watchdog(job, emit, self._clock).run(self._why_cut))

    def _why_cut(self) -> str | None:
        return self._signals.reason or (DEADLINE if self._clock.now() >= self._ends else None)

    def _ending(self, reason: str) -> events.NightEnded:
        ledger = self._ledger
        failures = sorted((each for some in ledger.failures.values() for each in some), key=lambda e: e.at)
        failures = [each for each in failures if each.outcome != "cut"]
        should_have_reached = failures or reason == DEADLINE or any(ledger.begun[kind] for kind in LOOKING)
        state: NightState = "finished"
        if self._signals.reason:
            state, reason = "stopped", self._signals.reason
        elif self._troubled_since and reason != DEADLINE:
            state = "failed"
        elif should_have_reached and not ledger.was_reached:
            state = "failed"
            reason = f"No round reached the app. {failures[-1].summary if failures else reason}"
        return events.NightEnded(state=state, reason=reason)

    async def _beat(self) -> None:
        lock, written = self._tracker.nights.lock, None
        while True:
            self._note_sleep()
            lock.beat(self._night.id, self._clock.now())
            if (pulse := self._activities.pulse()) != written:
                lock.write_pulse(written := pulse)
            await asyncio.sleep(2 * LOOK_SECONDS)

    def _note_sleep(self) -> None:
        if seconds := self._clock.take_sleep():
            self._emit(None, events.Slept(seconds=seconds))

    def _emit(self, number: int | None, event: Event) -> None:
        self._note_sleep()
        if isinstance(event, events.Notice) and event.text in self._ledger.told:
            return
        event = event.model_copy(update={"at": self._clock.now()})
        if isinstance(event, events.RoundEnded) and event.model_resumes:  # The clock may have been put back.
            ahead = timedelta(seconds=round((event.at - now()).total_seconds()))
            event = event.model_copy(update={"model_resumes": event.model_resumes + ahead})
        if isinstance(event, events.CommandEnded):
            self._fix_time.hear(event)
        if not isinstance(event, events.Progress):
            self._journal.add(number, event)
        self._ledger.hear(number, event)
        self._activities.hear(number, event)
        self._show(number, event)
