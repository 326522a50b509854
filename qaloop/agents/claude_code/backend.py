"""Sets a round up: who pays, whether the allowance permits it, and the CLI's process."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qaloop.agents.calls import Calls
from qaloop.agents.child import child
from qaloop.agents.claude_code.allowance import Allowance
from qaloop.agents.claude_code.conversation import Conversation
from qaloop.agents.claude_code.meter import Meter
from qaloop.agents.claude_code.program import NOT_THE_SUBSCRIPTION, Program
from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.core.config import ModelConfig
from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice
from qaloop.core.record import now
from qaloop.core.tools import Answer, Tool


class ClaudeCodeBackend:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._program = Program(config)
        self._program.require_recent()
        self._payer = self._program.other_payer()
        if self._payer and not config.allow_api_key:
            raise UsageError(NOT_THE_SUBSCRIPTION.format(payer=self._payer))

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        config = self._config
        if self._payer:
            emit(Notice(text=f"Claude Code bills {self._payer}, up to ${config.budget_usd:g} a night."))
            if brief.budget_usd <= 0:
                return Ending("out-of-budget", "The night's budget is spent (model.budget_usd).")
            config = config.model_copy(update={"ready_by": None})
        allowance = Allowance(config, brief.allowance, now())
        if ending := allowance.reason_to_stop(now()):
            return ending
        calls, meter = Calls(emit), Meter(config.prices, bool(self._payer), emit)
        conversation = Conversation(config, brief, calls, allowance, meter, emit)
        has_gone = asyncio.Event()

        async def call(tool: Tool, arguments: dict[str, Any]) -> Answer:
            answer = await calls.run(tool, arguments)
            if not await conversation.may_go_on():
                await has_gone.wait()
            return answer

        # It runs in a folder of its own, so that it finds no project's instructions or settings.
        with TemporaryDirectory() as empty:
            async with brief.serve(brief.tools, call) as address:
                command = self._program.command(brief, address, Path(empty))
                try:
                    async with child(command, Path(empty), self._program.environment) as process:
                        return await by_deadline(brief.deadline, conversation.hold(process))
                finally:
                    has_gone.set()
                    meter.close()
