"""A shell command in a sandbox, with its output in a log."""

import asyncio
import os
import select
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.sandbox.environment import OWNER
from qaloop.sandbox.keeper.client import Keeper, hang_up, receive
from qaloop.sandbox.processes import end_processes

TAIL_BYTES = 6000
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Result:
    exit_code: int | None
    """None if it ran out of time."""
    output: str
    """The end of it."""
    log: Path | None = None
    """All of it, until the next command with the same purpose."""
    strayed: tuple[Path, ...] = ()
    """What it changed outside the sandbox, by the tripwire."""

    @property
    def ending(self) -> str:
        return "ran out of time" if self.exit_code is None else f"exited with {self.exit_code}"


class Launch(Record):
    command: str
    folder: Path
    environment: dict[str, str]
    log: Path
    is_lasting: bool = False
    stop: str | None = None
    """Runs before the command is ended, whatever ends it."""
    owed: Path | None = None
    """A file that exists until `stop` has run."""


class Shell:
    def __init__(self, keeper: Keeper, launch: Launch) -> None:
        self.owner = launch.environment[OWNER]
        self._log = launch.log
        self._exit_code: int | None = None
        self._is_ended = False
        self._is_lost = False
        self._is_adopted = keeper.adopts
        if launch.stop and launch.owed:
            launch.owed.touch()
        with launch.log.open("wb") as log:
            self._channel = keeper.ask(
                "run",
                log.fileno(),
                command=launch.command,
                folder=str(launch.folder),
                environment=launch.environment,
                is_lasting=launch.is_lasting,
                stop=launch.stop,
                owed=launch.owed and str(launch.owed),
            )

    @property
    def exit_code(self) -> int | None:
        if self._exit_code is None and not self._is_ended and self._has_news():
            answer = receive(self._channel)
            self._is_lost = not answer
            self._exit_code = int(answer or -signal.SIGKILL)
        return self._exit_code

    @property
    def printed(self) -> int:
        """In bytes."""
        return self._log.stat().st_size

    def last_output(self, since: int = 0) -> str:
        with self._log.open("rb") as log:
            log.seek(max(since, log.seek(0, os.SEEK_END) - TAIL_BYTES))
            return printable(log.read().decode(errors="replace")).strip()

    async def finish(self, limit_seconds: float) -> Result:
        """Waits for the command, then ends whatever it left running."""
        end = time.monotonic() + limit_seconds
        try:
            while (exit_code := self.exit_code) is None and time.monotonic() < end:
                await asyncio.sleep(POLL_SECONDS)
        finally:
            self.end()
        return Result(exit_code, self.last_output(), self._log)

    def end(self) -> None:
        if self._is_ended:
            return
        self._is_ended = True
        hang_up(self._channel)
        if self._is_lost or not self._is_adopted:
            end_processes(self.owner)

    def _has_news(self) -> bool:
        poll = select.poll()
        poll.register(self._channel, select.POLLIN)
        return bool(poll.poll(0))


def last_words(output: str) -> str:
    lines = output.splitlines()[-15:]
    return "Its last output:\n" + "\n".join(f"  {line}" for line in lines) if lines else "It printed nothing."
