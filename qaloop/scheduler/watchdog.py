"""Runs one round in its own process, and ends all of it when it is silent or out of time."""

import asyncio
import os
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress

from qaloop.core.durations import format_duration
from qaloop.core.events import Emit, Event, RoundEnded, parse_event
from qaloop.core.text import one_line
from qaloop.process.owners import OWNER
from qaloop.process.programs import PipedProcess, python_module, start_piped
from qaloop.rounds.job import HEARTBEAT, Job
from qaloop.rounds.own_time import OwnTime
from qaloop.scheduler.clock import NightClock
from qaloop.scheduler.night_processes import clear_round, mark, round_owner, run_pending_stops

CHECK_SECONDS = 0.25
EXIT_SECONDS = 2.0
"""How long a round that is told to stop has to do so by itself."""
STARTING_SECONDS = 30.0
"""Python's own start is not held against a round, however short `night.stall` is."""


class Watchdog:
    def __init__(self, job: Job, emit: Emit, clock: NightClock) -> None:
        self._job, self._emit, self._clock = job, emit, clock
        self._config = job.workspace.project.config.night
        self._owner = round_owner(job.workspace.project, job.number)
        self._log = job.workspace.folder / "round.log"
        self._ended: RoundEnded | None = None
        self._last_heard = self._checked = clock.awake()
        self._has_sent_an_event = False
        self._own_time = OwnTime(clock.awake)

    async def run(self, why_stop: Callable[[], str | None]) -> RoundEnded:
        """Returns once nothing of the round is left. `why_stop` says when the night is over."""
        try:
            process = await self._start()
        except OSError as error:
            return RoundEnded(outcome="failed", summary=f"The round could not be started: {error}.")
        reading = asyncio.create_task(self._read_events(process))
        forced_end = None
        try:
            while not reading.done() and not (forced_end := self._reason_to_end(why_stop())):
                await asyncio.wait([reading], timeout=CHECK_SECONDS)
            if forced_end:
                process.send(signal.SIGTERM)
                await asyncio.wait([reading], timeout=EXIT_SECONDS)
        finally:
            await asyncio.to_thread(clear_round, self._owner, self._job.workspace.folder)
            if not why_stop():  # Or else they wait until the report is written.
                await asyncio.to_thread(run_pending_stops, self._job.workspace.folder)
            with suppress(TimeoutError):  # What it said last, such as a model's cost, still counts.
                await asyncio.wait_for(reading, 1)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.close(), 1)
        # One that fails as it is being ended fails because of that.
        if self._ended and not (forced_end and self._ended.outcome in ("cut", "failed")):
            return self._ended
        if forced_end and forced_end.outcome == "stalled":
            return forced_end.model_copy(
                update={"silent_seconds": forced_end.silent_seconds + self._since_check()}
            )
        return forced_end or self._crash_report()

    async def _start(self) -> PipedProcess:
        temp = self._job.workspace.folder / "tmp"
        temp.mkdir(parents=True, exist_ok=True)
        label = f"night {self._job.night} round {self._job.number} {self._job.kind}"
        flags = () if self._job.workspace.project.config.sandbox.subreaper else ("--no-subreaper",)
        with self._log.open("wb") as errors:
            return await start_piped(
                python_module("qaloop.rounds", label, *flags),
                environment=os.environ | {OWNER: mark(self._owner), "TMPDIR": str(temp)},
                errors=errors,
                is_detached=True,  # Ctrl-C is for the supervisor, which ends things in order.
            )

    async def _read_events(self, process: PipedProcess) -> None:
        process.stdin.write(self._job.model_dump_json().encode() + b"\n")
        try:
            while not self._ended and (line := await process.stdout.readline()).endswith(b"\n"):
                if line != HEARTBEAT:
                    self._on_event(parse_event(line))
                elif self._own_time.is_in_command:  # Only then does a heartbeat count as progress.
                    self._last_heard = self._clock.awake()
        except ValueError as error:
            summary = f"The round sent an event that cannot be read: {one_line(str(error))}"
            self._ended = RoundEnded(outcome="failed", summary=summary)

    def _on_event(self, event: Event) -> None:
        self._last_heard, self._has_sent_an_event = self._clock.awake(), True
        self._own_time.note(event)
        if isinstance(event, RoundEnded):
            self._ended = event
        else:
            self._emit(event)

    def _since_check(self) -> float:
        return self._clock.awake() - self._checked

    def _reason_to_end(self, why_stop: str | None) -> RoundEnded | None:
        self._checked, used = self._clock.awake(), self._own_time.seconds()
        silent, stall = self._checked - self._last_heard, self._config.stall.total_seconds()
        if why_stop:
            return RoundEnded(outcome="cut", summary=why_stop)
        if silent > max(stall, 0 if self._has_sent_an_event else STARTING_SECONDS):
            summary = f"It was silent for {format_duration(self._config.stall)} (night.stall)."
            return RoundEnded(outcome="stalled", summary=summary, silent_seconds=silent)
        if used > self._job.limit.total_seconds():
            key = "night.round" if self._job.limit == self._config.round else "its turn of a short night"
            return RoundEnded(
                outcome="cut", summary=f"It used up its {format_duration(self._job.limit)} ({key})."
            )
        return None

    def _crash_report(self) -> RoundEnded:
        summary = "The round's process ended without a word."
        with suppress(OSError):
            if errors := self._log.read_text(errors="replace").strip():
                summary = f"The round's process ended. {one_line(errors.splitlines()[-1])}"
            if "Traceback" in errors:
                logs = self._job.workspace.project.state_folder / "logs"
                logs.mkdir(exist_ok=True)
                kept = shutil.copy(self._log, logs / f"night-{self._job.night}-round-{self._job.number}.log")
                summary += f" See {kept}."
        return RoundEnded(outcome="failed", summary=summary)
