"""A shell command in a sandbox, with its output in a log."""

import asyncio
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.text import printable
from qaloop.sandbox.environment import OWNER
from qaloop.sandbox.processes import end_processes, new_owner

TAIL_BYTES = 6000
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Result:
    exit_code: int | None
    """None if it ran out of time."""
    output: str
    """The end of it."""

    @property
    def ending(self) -> str:
        return "ran out of time" if self.exit_code is None else f"exited with {self.exit_code}"


class Shell:
    def __init__(self, command: str, folder: Path, environment: dict[str, str], log: Path) -> None:
        self._owner = new_owner()
        self._log = log
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env=environment | {OWNER: self._owner},
                stdin=subprocess.PIPE,  # Held open: some dev servers quit at the end of their input.
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def last_output(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - TAIL_BYTES))
            return printable(log.read().decode(errors="replace")).strip()

    async def finish(self, limit_seconds: float) -> Result:
        """Waits for the command, then ends whatever it left running."""
        self._close_input()
        end = time.monotonic() + limit_seconds
        try:
            while (exit_code := self.exit_code) is None and time.monotonic() < end:
                await asyncio.sleep(POLL_SECONDS)
        finally:
            self.end()
        return Result(exit_code, self.last_output())

    def end(self) -> None:
        end_processes(self._owner)
        self._close_input()
        self._process.kill()
        self._process.wait()

    def _close_input(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()
