"""The loop of a night: it starts rounds, handles their events, and never waits without a limit."""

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
from qaloop.core.polling import Poll
from qaloop.core.record import now
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import Workspace
from qaloop.scheduler.activity import Activities
from qaloop.scheduler.clock import NightClock, last_round_ends
from qaloop.scheduler.event_writer import EventWriter
from qaloop.scheduler.night_processes import end_night_processes, remove_night_folder
from qaloop.scheduler.pending_work import PendingWork, read_pending_work
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.preflight import unavailable_rounds
from qaloop.scheduler.progress import PROGRESS_EVENTS, NightProgress
from qaloop.scheduler.round_choice import (
    DEADLINE,
    SEARCHING_KINDS,
    Done,
    FixDuration,
    NextRound,
    RoundChooser,
    Wait,
)
from qaloop.scheduler.stop_signals import StopSignals
from qaloop.scheduler.watchdog import CHECK_SECONDS, Watchdog
from qaloop.tracker.tracker import Tracker

Show = Callable[[int | None, Event], None]
"""Takes each event with the number of its round. It must not block."""
REPLAN_INTERVAL = timedelta(seconds=10)
"""How often a free lane (one of `--jobs` slots) checks for work that a round or a person has made."""
TRACKER_RETRY_PAUSES = 15
"""How long a failing tracker is retried, in first pauses: about as long as failing rounds."""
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
        self._progress, self._fix_duration = (
            NightProgress(config.model.budget_usd),
            FixDuration(nights.recent_commands()),
        )
        for number, event in nights.log(night.id, PROGRESS_EVENTS):
            self._progress.on_event(number, event)
        self._chooser = RoundChooser(
            plan,
            config,
            unavailable_rounds(workspace),
            self._progress,
            self._fix_duration,
            night.started,
            self._ends,
        )
        self._event_writer = EventWriter(nights, night.id)
        self._activities = Activities(night.id)
        self._lanes: dict[int, asyncio.Task[None]] = {}
        self._tracker_failing_since: datetime | None = None
        self._waiting: Wait | None = None

    async def run(self, opening: list[Event]) -> events.NightEnded:
        heartbeats = asyncio.create_task(self._send_heartbeats())
        try:
            for event in opening:
                self._emit(None, event)
            ended = self._night_ended(await self._run_rounds())
            if lost := self._state_lost():
                raise CannotRun(lost.reason)  # There is nowhere to store the night's end.
            self._emit(None, ended)
            await self._finish_writing()
            return ended
        finally:
            heartbeats.cancel()
            self._event_writer.close()

    async def _finish_writing(self) -> None:
        project = self._workspace.project
        await asyncio.to_thread(end_night_processes, project)
        while not await asyncio.to_thread(self._event_writer.flush, WRITE_SECONDS):
            if self._event_writer.trouble:
                await asyncio.to_thread(remove_night_folder, project)  # It may be what filled the disk.
                if not await asyncio.to_thread(self._event_writer.flush, WRITE_SECONDS):
                    raise CannotRun(f"The night's end could not be stored. {self._event_writer.trouble}")

    async def _run_rounds(self) -> Done:
        """Runs rounds until the night is over and the last has ended. Returns the reason."""
        planning = asyncio.create_task(self._plan_rounds())
        while not planning.done() and not self._stopped():
            await asyncio.wait([planning], timeout=CHECK_SECONDS)
        done = self._stopped() or planning.result()
        planning.cancel()
        await asyncio.gather(*self._lanes.values())
        return done

    async def _plan_rounds(self) -> Done:
        while True:
            for lane in [lane for lane, task in self._lanes.items() if task.done()]:
                self._lanes.pop(lane).result()
            until = self._clock.now() + REPLAN_INTERVAL
            if len(self._lanes) < self._plan.jobs:
                decision = await self._begin_next()
                if isinstance(decision, NextRound):
                    continue
                if isinstance(decision, Wait):
                    until = min(until, decision.until)
                    self._announce(decision)
                elif not self._lanes:
                    return decision
            while self._clock.now() < until and not any(task.done() for task in self._lanes.values()):
                if self._lanes:
                    await asyncio.wait(self._lanes.values(), timeout=1, return_when=asyncio.FIRST_COMPLETED)
                else:
                    await Poll(every=CHECK_SECONDS).again()  # The clock may jump, so it is read again.

    async def _begin_next(self) -> NextRound | Wait | Done:
        try:
            work = await asyncio.to_thread(self._read_work)
        except CannotRun as error:
            return self._on_tracker_error(str(error))
        self._tracker_failing_since = None
        if done := self._stopped():
            return done
        decision = self._chooser.choose(work, self._clock.now())
        if isinstance(decision, NextRound):
            self._begin(decision, work.commit)
        return decision

    def _read_work(self) -> PendingWork:
        """A round builds on the stored events of earlier ones, so none begins until they are stored."""
        if not self._event_writer.flush(WRITE_SECONDS):
            raise CannotRun(self._event_writer.trouble or "The tracker is busy.")
        return read_pending_work(self._workspace, self._plan, self._tracker, self._night)

    def _on_tracker_error(self, trouble: str) -> Wait | Done:
        at = self._clock.now()
        self._tracker_failing_since = self._tracker_failing_since or at
        if (
            lasted := at - self._tracker_failing_since
        ) > self._chooser.back_off.first_pause * TRACKER_RETRY_PAUSES:
            return Done(f"{trouble} That lasted {format_duration(lasted)}.")
        return Wait(at + timedelta(seconds=1), trouble)

    def _announce(self, wait: Wait) -> None:
        if not self._lanes and (not self._waiting or self._waiting.reason != wait.reason):
            self._waiting = wait
            self._emit(None, events.Waiting(reason=wait.reason, until=wait.until))

    def _begin(self, choice: NextRound, commit: str | None) -> None:
        lane = next(lane for lane in range(1, self._plan.jobs + 1) if lane not in self._lanes)
        job = Job(
            **{field.name: getattr(choice, field.name) for field in fields(choice)},
            night=self._night.id,
            number=self._progress.begun.total() + 1,
            workspace=self._workspace.lane(lane),
            deadline=now() + (self._ends - self._clock.now()),
            commit=commit,
            branch=self._night.branch,
            seed=self._plan.seed,
        )
        self._waiting = None
        began = events.RoundStarted(**job.model_dump(include={"number", "kind", "ticket", "budget_usd"}))
        self._emit(job.number, began)
        self._lanes[lane] = asyncio.create_task(self._watch(job))

    async def _watch(self, job: Job) -> None:
        emit = partial(self._emit, job.number)
        emit(await Watchdog(job, emit, self._clock).run(self._why_stop))

    def _stopped(self) -> Done | None:
        if self._signals.reason:
            return Done(self._signals.reason)
        return self._state_lost() or (DEADLINE if self._clock.now() >= self._ends else None)

    def _state_lost(self) -> Done | None:
        """Without its state folder a night keeps nothing that it finds, and `qaloop stop` cannot find it."""
        if not self._tracker.nights.lock.was_removed():
            return None
        return Done(
            f"{self._workspace.project.state_folder} was removed, as by `git clean -x`, so the night has "
            "ended. Its tickets were in there; committed fixes stay on their branch. "
            "To keep the folder, add `-e .qaloop` to `git clean`."
        )

    def _why_stop(self) -> str | None:
        return done.reason if (done := self._stopped()) else None

    def _night_ended(self, done: Done) -> events.NightEnded:
        progress, reason = self._progress, done.reason
        failures = sorted((each for some in progress.failures.values() for each in some), key=lambda e: e.at)
        failures = [each for each in failures if each.outcome != "cut"]
        should_have_reached = (
            failures or done.is_deadline or any(progress.begun[kind] for kind in SEARCHING_KINDS)
        )
        state: NightState = "finished"
        if self._signals.reason:
            state, reason = "stopped", self._signals.reason
        elif self._tracker_failing_since and not done.is_deadline:
            state = "failed"
        elif should_have_reached and not progress.was_reached:
            state = "failed"
            reason = f"No round reached the app. {failures[-1].summary if failures else reason}"
        return events.NightEnded(state=state, reason=reason)

    async def _send_heartbeats(self) -> None:
        lock, written = self._tracker.nights.lock, None
        while True:
            self._note_sleep()
            lock.beat(self._night.id, self._clock.now())
            if (pulse := self._activities.pulse()) != written:
                lock.write_pulse(written := pulse)
            await asyncio.sleep(2 * CHECK_SECONDS)

    def _note_sleep(self) -> None:
        if seconds := self._clock.take_sleep():
            self._emit(None, events.Slept(seconds=seconds))

    def _emit(self, number: int | None, event: Event) -> None:
        self._note_sleep()
        if isinstance(event, events.Notice) and event.text in self._progress.notices_shown:
            return
        event = event.model_copy(update={"at": self._clock.now()})
        if isinstance(event, events.RoundEnded) and event.model_resumes:  # The clock may have been put back.
            ahead = timedelta(seconds=round((event.at - now()).total_seconds()))
            event = event.model_copy(update={"model_resumes": event.model_resumes + ahead})
        if isinstance(event, events.CommandEnded):
            self._fix_duration.on_event(event)
        if not isinstance(event, events.Progress):
            self._event_writer.add(number, event)
        self._progress.on_event(number, event)
        self._activities.on_event(number, event)
        self._show(number, event)
