"""The `connected` back end: it lends the round to whichever agent takes it from `qaloop mcp --rounds`."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from qaloop.agents.calls import Calls
from qaloop.agents.heartbeat import heartbeat
from qaloop.agents.interactive.loan import OVER, RETURN, TAKE, on_loan
from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.core.config import ModelConfig
from qaloop.core.events import Emit
from qaloop.core.prompts import render_prompt
from qaloop.core.record import Record, now
from qaloop.core.tools import Answer, Tool

ABSENCE = timedelta(minutes=10)
"""An agent that takes no round may have met its usage limit. Model-free rounds get this long meanwhile."""


class _Taking(Record):
    pass


class Returning(Record):
    reason: str


class ConnectedBackend:
    def __init__(self, config: ModelConfig) -> None:
        self._patience = config.silence.total_seconds()

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        calls, is_taken = Calls(emit), asyncio.Event()

        async def take(_: _Taking) -> Answer:
            is_taken.set()
            return Answer(render_prompt("qa_loop_brief", brief=brief))

        async def give_back(given: Returning) -> Answer:
            calls.end(Ending("gave-up", f"The agent handed the round back: {given.reason}"))
            return Answer("Handed back.")

        async def call(tool: Tool, arguments: dict[str, object]) -> Answer:
            answer = await (tool.call(arguments) if tool in own else calls.run(tool, arguments))
            return replace(answer, text=f"{answer.text}\n{OVER}") if calls.ending.done() else answer

        async def lend() -> Ending:
            with heartbeat(emit, "Waiting for the agent of /qa-loop"), suppress(TimeoutError):
                await asyncio.wait_for(is_taken.wait(), self._patience)
            if not is_taken.is_set():
                return Ending("paused", "No agent took the round.", now() + ABSENCE)
            return await calls.ending

        own = [Tool(TAKE, "", _Taking, take), Tool(RETURN, "", Returning, give_back)]
        async with brief.serve([*brief.tools, *own], call) as address:
            with on_loan(brief.state_folder, address):
                return await by_deadline(brief.deadline, lend())
