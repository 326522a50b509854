"""Checks who pays and whether the allowance permits a round, then runs the CLI."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qaloop.agents.agent_process import agent_process
from qaloop.agents.claude_code.allowance import Allowance
from qaloop.agents.claude_code.cli import NOT_THE_SUBSCRIPTION, ClaudeCli
from qaloop.agents.claude_code.headless_run import HeadlessRun
from qaloop.agents.claude_code.output import TokenMeter
from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.agents.tool_calls import ToolCalls
from qaloop.core.config import ModelConfig
from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice
from qaloop.core.record import now
from qaloop.core.tools import Answer, Tool


class ClaudeCodeBackend:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._cli = ClaudeCli(config)
        self._cli.require_recent()
        self._payer = self._cli.other_payer()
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
        calls, meter = ToolCalls(emit), TokenMeter(config.prices, bool(self._payer), emit)
        run = HeadlessRun(config, brief, calls, allowance, meter, emit)
        has_exited = asyncio.Event()

        async def call(tool: Tool, arguments: dict[str, Any]) -> Answer:
            answer = await calls.run(tool, arguments)
            if not await run.may_answer():
                await has_exited.wait()
            return answer

        # It runs in a folder of its own, so that it finds no project's instructions or settings.
        with TemporaryDirectory() as empty:
            async with brief.serve(brief.tools, call) as address:
                command = self._cli.command(brief, address, Path(empty))
                try:
                    async with agent_process(command, Path(empty), self._cli.environment) as process:
                        return await by_deadline(brief.deadline, run.follow(process))
                finally:
                    has_exited.set()
                    meter.close()
