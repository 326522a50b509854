"""Running a sandbox's commands through a helper process, which ends them even if its caller is killed.

This is the caller's side. The helper is `command_runner_main.py`.
"""

import asyncio
import fcntl
import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qaloop.core.errors import CannotRun
from qaloop.core.polling import Poll
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.process import command_runner_main
from qaloop.process.owners import OWNER, end_processes
from qaloop.process.programs import CommandResult

PROGRAM = Path(command_runner_main.__file__).resolve()
PYTHON = Path(sys.executable).resolve()
LOCK_FILE = "keeper.lock"
"""Held while a runner lives. The name is fixed: a later release clears up after an earlier one by it."""
ANSWER_SECONDS = command_runner_main.STOP_SECONDS + 30
Address = str | tuple[str, int]
"""The path of a Unix socket, or a host and a port."""
_open_runners: dict["CommandRunner", Path] = {}
TAIL_BYTES = 6000
MOST_NEW_BYTES = 2**18


class CommandRunner:
    def __init__(self, wrapper: Sequence[str], folder: Path, adopts: bool = True) -> None:
        """`wrapper` is the command that contains it, if any. Its lock and its log go in `folder`."""
        self.adopts = adopts and sys.platform == "linux"
        self._log = folder / "command-runner.log"
        self._control, theirs = socket.socketpair()
        self._control.settimeout(ANSWER_SECONDS)
        with theirs, (folder / LOCK_FILE).open("a") as lock, self._log.open("ab") as log:
            fcntl.flock(lock, fcntl.LOCK_SH)
            files = (theirs.fileno(), lock.fileno())
            command = [*wrapper, str(PYTHON), "-I", "-S", "-X", "utf8", str(PROGRAM), *map(str, files)]
            command += [] if self.adopts else [command_runner_main.NO_SUBREAPER]
            # Neither a child of the round nor marked as its own: it must outlive a round that is killed.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *command],
                cwd="/",
                env={},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=files,
                start_new_session=True,
            )
        if not receive(self._control):
            self._control.close()
            raise self.failure()
        _open_runners[self] = folder

    def ask(self, do: str, file: int | None = None, **details: object) -> socket.socket:
        """What this starts lasts until the channel that it returns is hung up."""
        channel, theirs = socket.socketpair()
        channel.settimeout(ANSWER_SECONDS)
        try:
            with theirs:
                socket.send_fds(self._control, [b"\n"], [theirs.fileno(), *([] if file is None else [file])])
            channel.sendall(json.dumps({"do": do, **details}).encode() + b"\n")
        except OSError as error:
            channel.close()
            raise self.failure() from error
        return channel

    def is_open(self, port: int) -> bool:
        with self.ask("probe", port=port) as channel:
            return bool(receive(channel))

    def expose(self, listener: socket.socket) -> socket.socket:
        """Joins the listener's connections to the same port inside."""
        return self.ask("expose", listener.fileno(), port=listener.getsockname()[1])

    def listen(self, addresses: Sequence[Address]) -> list[socket.socket]:
        """Listeners inside, at those of the addresses that are free there."""
        listeners = []
        with self.ask("listen", addresses=addresses) as channel:
            while files := socket.recv_fds(channel, 1, 1)[1]:
                listeners.append(socket.socket(fileno=files[0]))
                listeners[-1].set_inheritable(False)
        return listeners

    def close(self) -> None:
        _open_runners.pop(self, None)
        hang_up(self._control)

    def failure(self) -> CannotRun:
        last_line = " ".join(self._log.read_text(errors="replace").splitlines()[-1:]) or "It was killed."
        return CannotRun(f"The process that runs the sandbox's commands is gone. {last_line}")


def receive(channel: socket.socket) -> bytes:
    try:
        return channel.recv(64)
    except OSError:
        return b""


def hang_up(channel: socket.socket) -> None:
    """Returns once the other side has ended what it started."""
    with channel, suppress(OSError):
        channel.shutdown(socket.SHUT_WR)
        while channel.recv(64):
            pass


def wait_for_runners(folder: Path, seconds: float = ANSWER_SECONDS) -> None:
    """Waits until that folder's runners have gone. A dead round's may still be stopping services."""
    for runner in [runner for runner, home in _open_runners.items() if home == folder]:
        runner.close()
    poll = Poll(seconds, every=0.005)  # `flock` cannot wait with a time limit.
    with (folder / LOCK_FILE).open("a") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            if not poll.again_blocking():
                return


class CommandSpec(Record):
    command: str
    folder: Path
    environment: dict[str, str]
    log: Path
    is_lasting: bool = False
    """A server, whose standard input is held open."""
    stop: str | None = None
    """Runs before the command is ended, whatever ends it."""
    owed: Path | None = None
    """A file that exists until `stop` has run."""


class RunningCommand:
    def __init__(self, runner: CommandRunner, spec: CommandSpec) -> None:
        self.owner = spec.environment[OWNER]
        self._log = spec.log
        self._exit_code: int | None = None
        self._is_ended = False
        self._is_lost = False
        self._read = 0
        self._is_adopted = runner.adopts
        if spec.stop and spec.owed:
            spec.owed.touch()
        with spec.log.open("wb") as log:
            self._channel = runner.ask(
                "run",
                log.fileno(),
                command=spec.command,
                folder=str(spec.folder),
                environment=spec.environment,
                is_lasting=spec.is_lasting,
                stop=spec.stop,
                owed=spec.owed and str(spec.owed),
            )

    @property
    def exit_code(self) -> int | None:
        if self._exit_code is None and not self._is_ended and self._is_readable():
            answer = receive(self._channel)
            self._is_lost = not answer
            self._exit_code = int(answer or -signal.SIGKILL)
        return self._exit_code

    @property
    def printed(self) -> int:
        """How many bytes it has printed."""
        return self._log.stat().st_size

    def last_output(self, since: int = 0) -> str:
        with self._log.open("rb") as log:
            log.seek(max(since, log.seek(0, os.SEEK_END) - TAIL_BYTES))
            return printable(log.read().decode(errors="replace")).strip()

    def move_log(self, path: Path) -> None:
        self._log = self._log.replace(path)

    def new_output(self) -> str:
        """The whole lines that it has printed since the last call."""
        if (size := self.printed) <= self._read:
            return ""
        with self._log.open("rb") as log:
            start = log.seek(max(self._read, size - MOST_NEW_BYTES))
            lines, end, _ = log.read(size - start).rpartition(b"\n")
        self._read = start + len(lines + end)
        return (lines + end).decode(errors="replace")

    async def wait(self, seconds: float) -> int | None:
        """Returns its exit code, or None if it has none within that time."""
        if self.exit_code is None and not self._is_ended:
            loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
            with self._channel.dup() as channel, suppress(TimeoutError):  # `end` may close ours meanwhile.
                loop.add_reader(channel, is_readable.set)
                try:
                    async with asyncio.timeout(seconds):
                        await is_readable.wait()
                finally:
                    loop.remove_reader(channel)
        return self.exit_code

    async def finish(self, limit_seconds: float) -> CommandResult:
        """Waits for the command, then ends whatever it left running."""
        try:
            exit_code = await self.wait(limit_seconds)
        finally:
            self.end()
        return CommandResult(exit_code, self.last_output(), self._log)

    def end(self) -> None:
        if self._is_ended:
            return
        self._is_ended = True
        hang_up(self._channel)
        if self._is_lost or not self._is_adopted:
            end_processes(self.owner)

    def _is_readable(self) -> bool:
        poll = select.poll()
        poll.register(self._channel, select.POLLIN)
        return bool(poll.poll(0))
