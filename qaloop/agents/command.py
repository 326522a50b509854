"""The `command` back end: any agent's CLI, given the prompt on standard input and an MCP config."""

import asyncio
import codecs
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qaloop.agents.agent_process import agent_process, find_program
from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.agents.relay import ADDRESS
from qaloop.agents.tool_calls import ToolCalls
from qaloop.core.config import ModelConfig
from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, ModelReplied, Notice, Progress
from qaloop.core.text import one_line, printable
from qaloop.process.programs import PipedProcess, python_module

KEPT_OUTPUT = 20_000
"""How many of the agent's last characters of output are kept."""
EXIT_SECONDS = 5.0
"""How long an agent may take to leave by itself once its round is over."""
PROGRESS_SECONDS = 0.1
CLOSING_LINES = 3
"""Of a failed agent's output. A hint or a count of tokens often follows the cause."""
QUOTED = 450
"""Characters, which those lines share. A round's summary holds 500."""


class CommandBackend:
    def __init__(self, config: ModelConfig) -> None:
        if not config.command:
            raise UsageError(
                'The "command" back end needs a command under [model] in qaloop.toml, '
                'like command = ["my-agent", "--mcp-config", "{mcp_config}"].'
            )
        name, *self._arguments = config.command
        self._program = find_program(name, "Check command under [model] in qaloop.toml.")

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        emit(Notice(text="qaloop cannot see what the agent of model.command spends, so no budget holds it."))
        calls, output = ToolCalls(emit), _Output(emit)
        with TemporaryDirectory() as private:
            async with brief.serve(brief.tools, calls.run) as address:
                command = self._command(address, Path(private))
                async with agent_process(command, brief.folder, os.environ) as process:
                    process.stdin.write(printable(f"{brief.system}\n\n{brief.prompt}\n").encode())
                    process.stdin.close()
                    reading = asyncio.create_task(output.read(process.stdout))
                    try:
                        return await by_deadline(brief.deadline, _ending(process, calls, reading, output))
                    finally:
                        reading.cancel()
                        await asyncio.wait([reading])
                        emit(ModelReplied(text=output.text, input_tokens=0, output_tokens=0, cost_usd=0))

    def _command(self, address: str, private: Path) -> list[str]:
        python, *arguments = python_module("qaloop.agents.relay")
        relay = {"command": python, "args": arguments, "env": {ADDRESS: address}}
        config = private / "mcp.json"
        config.write_text(json.dumps({"mcpServers": {"qaloop": relay}}))
        filled = (
            each.replace("{mcp_config}", str(config)).replace("{mcp_url}", address)
            for each in self._arguments
        )
        return [self._program, *filled]


class _Output:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self.text = ""

    @property
    def last_line(self) -> str:
        return one_line(self.text.strip().rpartition("\n")[2])

    @property
    def failure(self) -> str:
        """The closing lines, from the last that speaks of an error if one does."""
        lines = [line for line in self.text.splitlines() if line.strip()][-CLOSING_LINES:]
        start = max((index for index, line in enumerate(lines) if "error" in line.lower()), default=0)
        return " ".join(one_line(line, QUOTED // (len(lines) - start)) for line in lines[start:])

    async def read(self, stream: asyncio.StreamReader) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while chunk := await stream.read(2**20):
            self.text = (self.text + printable(decoder.decode(chunk)))[-KEPT_OUTPUT:]
            self._emit(Progress(doing=self.last_line))
            await asyncio.sleep(PROGRESS_SECONDS)  # A chatty agent must not flood the night with events.


async def _ending(
    process: PipedProcess, calls: ToolCalls, reading: asyncio.Task[None], output: _Output
) -> Ending:
    exiting: asyncio.Future[Any] = asyncio.create_task(process.wait())
    try:
        await asyncio.wait([exiting, calls.ending], return_when=asyncio.FIRST_COMPLETED)
    finally:
        exiting.cancel()
    await asyncio.wait([reading], timeout=EXIT_SECONDS)
    if calls.ending.done():
        return calls.ending.result()
    if process.exit_code:
        return Ending("gave-up", f"The agent exited with {process.exit_code}. {output.failure}".strip())
    return Ending("finished", output.last_line or "The agent exited.", is_unprompted=True)
