"""The `connected` back end: it publishes where the round's tools are, and waits for an agent to take it."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psutil
from pydantic import ValidationError

from qaloop.agents.heartbeat import heartbeat
from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.agents.tool_calls import ToolCalls
from qaloop.core.config import ModelConfig
from qaloop.core.events import Emit
from qaloop.core.prompts import render_prompt
from qaloop.core.record import Record, now
from qaloop.core.tools import Answer, Tool

TAKE = "round_take"
RETURN = "round_return"
OVER = "The round is over."
_FILE = "loan.json"

PAUSE_IF_UNTAKEN = timedelta(minutes=10)
"""An agent that takes no round may have met its usage limit. Model-free rounds get this long meanwhile."""


class OpenRound(Record):
    """A round that an agent can take, as its process publishes it in the state folder."""

    address: str
    pid: int


@contextmanager
def _published(state_folder: Path, address: str) -> Iterator[None]:
    draft = state_folder / f"{_FILE}.{os.getpid()}"
    draft.touch(0o600)  # Whoever knows the address can call the tools.
    draft.write_text(OpenRound(address=address, pid=os.getpid()).model_dump_json())
    file = draft.replace(state_folder / _FILE)
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def open_round(state_folder: Path) -> OpenRound | None:
    """The round that is published now. One that was killed leaves its file behind, and does not count."""
    with suppress(OSError, ValidationError):
        published = OpenRound.model_validate_json((state_folder / _FILE).read_bytes())
        return published if psutil.pid_exists(published.pid) else None
    return None


class _NoArguments(Record):
    pass


class RoundReturn(Record):
    reason: str


class ConnectedBackend:
    def __init__(self, config: ModelConfig) -> None:
        self._wait_seconds = config.silence.total_seconds()

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        calls, is_taken = ToolCalls(emit), asyncio.Event()

        async def take(_: _NoArguments) -> Answer:
            is_taken.set()
            return Answer(render_prompt("qa_loop_brief", brief=brief))

        async def give_back(given: RoundReturn) -> Answer:
            calls.end(Ending("gave-up", f"The agent handed the round back: {given.reason}"))
            return Answer("Handed back.")

        async def call(tool: Tool, arguments: dict[str, object]) -> Answer:
            answer = await (tool.call(arguments) if tool in own else calls.run(tool, arguments))
            return replace(answer, text=f"{answer.text}\n{OVER}") if calls.ending.done() else answer

        async def wait_for_agent() -> Ending:
            with heartbeat(emit, "Waiting for the agent of /qa-loop"), suppress(TimeoutError):
                await asyncio.wait_for(is_taken.wait(), self._wait_seconds)
            if not is_taken.is_set():
                return Ending("paused", "No agent took the round.", now() + PAUSE_IF_UNTAKEN)
            return await calls.ending

        own = [Tool(TAKE, "", _NoArguments, take), Tool(RETURN, "", RoundReturn, give_back)]
        async with brief.serve([*brief.tools, *own], call) as address:
            with _published(brief.state_folder, address):
                return await by_deadline(brief.deadline, wait_for_agent())
