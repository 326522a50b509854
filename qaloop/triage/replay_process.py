"""Replaying a ticket for the page, in a process of its own and one at a time."""

import asyncio
import json
import signal
from contextlib import suppress
from tempfile import TemporaryFile

from qaloop.core.errors import CannotRun
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.process.programs import PipedProcess, python_module, start_piped

CLEAN_UP_SECONDS = 10


class ReplayAnswer(Record):
    exit_code: int
    output: str
    result: str = "could-not-run"
    """As in `qaloop replay --json`. The exit code alone does not tell a pass from a skip."""
    reason: str | None = None


class Replayer:
    def __init__(self, project: Project) -> None:
        self._folder = project.root
        self._lock = asyncio.Lock()
        self._process: PipedProcess | None = None

    async def replay(self, ticket: int) -> ReplayAnswer:
        if self._lock.locked():
            raise CannotRun("Another replay is still running. Try again when it has ended.")
        async with self._lock:
            with TemporaryFile() as errors:
                self._process = process = await start_piped(
                    python_module("qaloop", "replay", str(ticket), "--json"),
                    folder=self._folder,
                    errors=errors,
                    is_detached=True,  # Or Ctrl-C would reach it twice, and cut its clean-up short.
                )
                process.stdin.close()
                results, exit_code = json.loads(await process.stdout.read() or "[]"), await process.wait()
                errors.seek(0)
                notices = printable(errors.read().decode(errors="replace"))
        if not results:
            return ReplayAnswer(exit_code=exit_code, output=notices)
        [told] = results
        where = f"step {told['step']}. " if told["step"] else ""
        lines = [
            f"{told['result']}: {told['name']}",
            told["observed"] and f"  {where}{told['observed']}",
            notices,
        ]
        output = "\n".join(filter(None, lines))
        return ReplayAnswer(exit_code=exit_code, output=output, result=told["result"], reason=told["reason"])

    async def close(self) -> None:
        if process := self._process:
            process.send(signal.SIGINT)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), CLEAN_UP_SECONDS)
            await process.close()
