"""Runs one round in its own process, and ends it when it is silent or out of time."""

import asyncio
import os
import sys
import time
from contextlib import suppress

from qaloop.core.durations import format_duration
from qaloop.core.events import CommandEnded, CommandStarted, Emit, Event, RoundEnded, parse_event
from qaloop.core.record import now
from qaloop.core.text import one_line
from qaloop.rounds.job import Job
from qaloop.sandbox.environment import OWNER
from qaloop.sandbox.processes import end_processes, new_owner

LOOK_SECONDS = 0.25
PARTING_SECONDS = 2.0
"""How long a round that is told to stop has to do so by itself."""
LONGEST_EVENT = 2**26


class Watchdog:
    def __init__(self, job: Job, emit: Emit) -> None:
        self._job = job
        self._limits = job.workspace.project.config.night
        self._emit = emit
        self._ended: RoundEnded | None = None
        self._heard = time.monotonic()
        self._limit = self._heard + self._limits.round.total_seconds()
        self._command_limit = 0.0
        """That of the build or gate now running, which is neither a stall nor the round's own time."""

    async def run(self, stop: asyncio.Event) -> RoundEnded:
        owner, log = new_owner(), self._job.workspace.folder / f"round-{self._job.number}.log"
        with log.open("wb") as errors:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "qaloop.rounds"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                env=os.environ | {OWNER: owner, "TMPDIR": str(self._job.workspace.folder)},
                start_new_session=True,  # Ctrl-C is for the supervisor, which ends things in order.
                limit=LONGEST_EVENT,
            )
        listening = asyncio.create_task(self._converse(process))
        verdict = None
        try:
            while not listening.done() and not (verdict := self._reason_to_end(stop)):
                await asyncio.wait([listening], timeout=LOOK_SECONDS)
            if verdict:
                with suppress(ProcessLookupError):
                    process.terminate()
                await asyncio.wait([listening], timeout=PARTING_SECONDS)
            else:
                listening.result()
        finally:
            listening.cancel()
            await asyncio.to_thread(end_processes, owner)
            await process.wait()
        if self._ended and not (verdict and self._ended.outcome == "cut"):
            return self._ended.model_copy(update={"at": now()})
        last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
        crash = f"The round's process ended with {process.returncode}. {one_line(last_line)}"
        return verdict or RoundEnded(outcome="failed", summary=crash.strip())

    async def _converse(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        process.stdin.write(self._job.model_dump_json().encode() + b"\n")
        async for line in process.stdout:
            if line.endswith(b"\n"):  # A killed round may leave half a line.
                self._hear(parse_event(line))

    def _hear(self, event: Event) -> None:
        self._heard = time.monotonic()
        match event:
            case RoundEnded():
                self._ended = event
                return
            case CommandStarted():
                self._command_limit = event.limit_seconds
            case CommandEnded():
                self._command_limit = 0
                self._limit += event.seconds
        self._emit(event)

    def _reason_to_end(self, stop: asyncio.Event) -> RoundEnded | None:
        if stop.is_set():
            return RoundEnded(outcome="cut", summary="The night was stopped.")
        if now() >= self._job.deadline:
            return RoundEnded(outcome="cut", summary="The night's deadline came.")
        moment = time.monotonic() - self._command_limit
        if moment > self._heard + self._limits.stall.total_seconds():
            silence = format_duration(self._limits.stall)
            return RoundEnded(outcome="stalled", summary=f"It was silent for {silence}, and was ended.")
        if moment > self._limit:
            limit = format_duration(self._limits.round)
            return RoundEnded(outcome="cut", summary=f"It used up its {limit} (night.round).")
        return None
