"""The tools of `qaloop mcp --rounds`: the agent of `/qa-loop` starts a night and does its rounds."""

import asyncio
import signal
from typing import Any

from pydantic import Field

from qaloop.agents.interactive.backend import RETURN, TAKE, RoundReturn
from qaloop.agents.interactive.round_client import RoundClient
from qaloop.core.durations import parse_duration
from qaloop.core.errors import UsageError
from qaloop.core.polling import Poll
from qaloop.core.project import Project, find_project
from qaloop.core.record import Record
from qaloop.core.text import counted, one_line
from qaloop.core.tools import Answer, Tool
from qaloop.process.programs import BackgroundProcess
from qaloop.reports.morning import report_path
from qaloop.scheduler.control import start_night, stop_night
from qaloop.tools.view_tools import Nothing
from qaloop.tracker.night_lock import NightLock
from qaloop.tracker.tracker import Tracker

CHECK_SECONDS = 0.2
LONGEST_WAIT_SECONDS = 100
"""Interactive Claude Code moves a call to the background after 120 s, and goes on without its answer."""


class NightLength(Record):
    duration: str = Field(description="Like 8h or 90m.")


class RoundCall(Record):
    tool: str
    arguments: dict[str, Any] = {}


class QaLoopTools:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._round_client = RoundClient(project.state_folder)
        self._supervisor: BackgroundProcess | None = None
        self._night = 0
        self._slow_call: tuple[RoundCall, asyncio.Task[Answer]] | None = None

    def tools(self) -> list[Tool]:
        return [
            Tool("night_start", "Start a night whose model rounds you will take.", NightLength, self._start),
            Tool("round_wait", "Wait until a round is ready, or the night is over.", Nothing, self._wait),
            Tool(TAKE, "Take the round that is ready: its brief and its tools.", Nothing, self._take),
            Tool("round_call", "Call one of the round's tools.", RoundCall, self._call),
            Tool(RETURN, "Hand the round back unfinished.", RoundReturn, self._give_back),
            Tool("night_stop", "End the night now.", Nothing, self._stop),
        ]

    def close(self) -> None:
        """A night does not outlive the agent that started it."""
        if self._supervisor:
            self._supervisor.send(signal.SIGTERM)

    @property
    def _is_running(self) -> bool:
        return bool(self._supervisor and self._supervisor.exit_code is None)

    async def _start(self, given: NightLength) -> Answer:
        try:
            length = parse_duration(given.duration)
        except ValueError as error:
            raise UsageError(str(error)) from error
        project = self._project = find_project(self._project.root)
        lock = NightLock(project.state_folder)
        if self._is_running or lock.running_night():
            raise UsageError("A night is already running here. See `qaloop status`.")
        self._supervisor = start_night(project, [f"{length.total_seconds():.0f}s", "--backend", "connected"])
        poll = Poll(every=CHECK_SECONDS)
        while not (night := lock.running_night()):
            if not self._is_running:
                said = (project.state_folder / "night.log").read_text(errors="replace")[-1_000:]
                raise UsageError(f"The night ended at once: {one_line(said, 1_000)}")
            await poll.again()
        self._night = night
        return Answer(f"Night {night} has begun. Call round_wait.")

    async def _wait(self, _: Nothing) -> Answer:
        if not self._night:
            raise UsageError(
                "No night was started here. Call night_start, or night_stop to end an earlier one."
            )
        poll = Poll(LONGEST_WAIT_SECONDS, every=CHECK_SECONDS)
        while self._is_running:
            if self._round_client.has_new_round():
                return Answer("A round is ready.")
            if not await poll.again():
                return Answer("No round is ready yet. Call round_wait again.")
        return Answer(self._outcome())

    async def _take(self, _: Nothing) -> Answer:
        self._slow_call = None
        return await self._round_client.take()

    async def _call(self, given: RoundCall) -> Answer:
        """A call that takes long, such as one that runs the gate, goes on and is asked for again."""
        earlier, task = self._slow_call or (given, None)
        if task and not task.done() and earlier != given:
            raise UsageError(f"{earlier.tool} is still running. Repeat that call to wait for its answer.")
        if not task or earlier != given:
            task = asyncio.create_task(self._round_client.call(given.tool, given.arguments))
        self._slow_call = given, task
        await asyncio.wait([task], timeout=LONGEST_WAIT_SECONDS)
        if not task.done():
            return Answer(f"{given.tool} is still running. Repeat this call, unchanged, to wait for it.")
        self._slow_call = None
        return task.result()

    async def _give_back(self, given: RoundReturn) -> Answer:
        return await self._round_client.call(RETURN, given.model_dump())

    async def _stop(self, _: Nothing) -> Answer:
        if not (night := await asyncio.to_thread(stop_night, self._project)):
            return Answer("No night is running.")
        self._night = night.id
        return Answer(self._outcome())

    def _outcome(self) -> str:
        tracker = Tracker(self._project)
        night = tracker.nights.get(self._night)
        filed = sum(ticket.night == night.id for ticket in tracker.tickets.in_states("open", "fixed"))
        fixed = sum(each.outcome == "committed" for each in night.rounds)
        return (
            f"The night is over ({night.state}): {counted(filed, 'ticket')} filed, {fixed} fixed. "
            f"Report: {report_path(self._project, night.id)}"
        )
