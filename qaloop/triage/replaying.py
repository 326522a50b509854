"""Replaying a ticket for the page, in a process of its own and one at a time."""

import asyncio
import signal
from contextlib import suppress

from qaloop.core.errors import CannotRun
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.process.programs import PipedProcess, python_module, start_piped

PARTING_SECONDS = 10


class Replayed(Record):
    exit_code: int
    output: str


class Replayer:
    def __init__(self, project: Project) -> None:
        self._folder = project.root
        self._turn = asyncio.Lock()
        self._process: PipedProcess | None = None

    async def replay(self, ticket: int) -> Replayed:
        if self._turn.locked():
            raise CannotRun("Another replay is still running. Try again when it has ended.")
        async with self._turn:
            self._process = process = await start_piped(
                python_module("qaloop", "replay", str(ticket)),
                folder=self._folder,
                is_detached=True,  # Or Ctrl-C would reach it twice, and cut its clean-up short.
            )
            process.stdin.close()
            output = await process.stdout.read()
            return Replayed(exit_code=await process.wait(), output=printable(output.decode(errors="replace")))

    async def close(self) -> None:
        if process := self._process:
            process.send(signal.SIGINT)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), PARTING_SECONDS)
            await process.close()
