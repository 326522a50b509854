"""Replaying a ticket for the page, in a process of its own and one at a time."""

import asyncio
import signal
import sys

from qaloop.core.errors import CannotRun
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import printable

PARTING_SECONDS = 10


class Replayed(Record):
    exit_code: int
    output: str


class Replayer:
    def __init__(self, project: Project) -> None:
        self._folder = project.root
        self._turn = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None

    async def replay(self, ticket: int) -> Replayed:
        if self._turn.locked():
            raise CannotRun("Another replay is still running. Try again when it has ended.")
        async with self._turn:
            self._process = process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "qaloop", "replay", str(ticket)),
                cwd=self._folder,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                start_new_session=True,  # Or Ctrl-C would reach it twice, and cut its clearing up short.
            )
            output, _ = await process.communicate()
            return Replayed(exit_code=await process.wait(), output=printable(output.decode(errors="replace")))

    async def close(self) -> None:
        if (process := self._process) and process.returncode is None:
            process.send_signal(signal.SIGINT)
            try:
                await asyncio.wait_for(process.wait(), PARTING_SECONDS)
            except TimeoutError:
                process.kill()
