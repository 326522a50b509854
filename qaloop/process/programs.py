"""Starting a program outside any sandbox: to its end, in the background, or with pipes to talk through."""

import asyncio
import os
import signal
import subprocess
import sys
from asyncio.subprocess import SubprocessStreamProtocol
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Literal

from qaloop.core.text import printable

LONGEST_LINE = 2**26
"""Bytes. One line may hold a whole tree, or a screenshot twice."""

LAST_LINES = 15

Environment = Mapping[str, str] | None
"""None inherits qaloop's own."""


def python_module(module: str, *arguments: str) -> list[str]:
    """The command that runs one of qaloop's modules. `-P` keeps the project's files from shadowing it."""
    return [sys.executable, "-P", "-m", module, *arguments]


@dataclass(frozen=True)
class ProgramOutput:
    exit_code: int
    stdout: str
    stderr: str


def run_program(
    command: Sequence[str],
    *,
    folder: Path | None = None,
    environment: Environment = None,
    stdin: str = "",
    seconds: float | None = None,
) -> ProgramOutput:
    """Runs a short program to its end. Bytes that are not UTF-8 survive a round trip.

    Raises `OSError` if it cannot be started, and `TimeoutError` (an `OSError` too) if it takes too long.
    """
    given = stdin.encode(errors="surrogateescape")
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, input=given, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired as error:
        raise TimeoutError(str(error)) from error
    stdout, stderr = (each.decode(errors="surrogateescape") for each in (done.stdout, done.stderr))
    return ProgramOutput(done.returncode, stdout, stderr)


@dataclass(frozen=True)
class CommandResult:
    """How a shell command ended."""

    exit_code: int | None
    """None if it ran out of time."""
    output: str
    """The last part of what it printed."""
    log: Path | None = None
    """The file with all that it printed, until the next command with the same purpose."""
    strayed: tuple[Path, ...] = ()
    """The files that it changed outside its sandbox, as far as the tripwire saw."""

    @property
    def ending(self) -> str:
        return "ran out of time" if self.exit_code is None else f"exited with {self.exit_code}"


def last_words(output: str) -> str:
    """A command's last lines, worded to end an error message."""
    lines = output.splitlines()[-LAST_LINES:]
    return "Its last output:\n" + "\n".join(f"  {line}" for line in lines) if lines else "It printed nothing."


async def run_shell(command: str, folder: Path, environment: Environment, seconds: float) -> CommandResult:
    """Runs a shell command with no containment, then kills what is left of its process group."""
    with TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            exit_code = await asyncio.wait_for(process.wait(), seconds)
        except TimeoutError:
            exit_code = None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        output.seek(0)
        return CommandResult(exit_code, printable(output.read().decode(errors="replace")).strip())


class BackgroundProcess:
    """A program that runs on beside its caller."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        folder: Path | None = None,
        environment: Environment = None,
        log: IO[bytes] | None = None,
        is_detached: bool = False,
        has_lifeline: bool = False,
    ) -> None:
        """Without a `log` it prints where the caller does. If it `is_detached`, Ctrl-C does not reach it.

        With a lifeline its standard input stays open until the caller dies, which it can so notice.
        """
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE if has_lifeline else subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=is_detached,
        )
        self.pid = self._process.pid

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def send(self, number: signal.Signals) -> None:
        """Does nothing if it has exited."""
        self._process.send_signal(number)

    def stop(self, number: signal.Signals) -> None:
        """Signals it, wakes it if it is frozen, and waits until it has exited."""
        self.send(number)
        self.send(signal.SIGCONT)
        self._process.communicate()


class _ExitProtocol(SubprocessStreamProtocol):
    """Tells of the exit itself. `Process.wait` also waits for any child that still holds the pipes."""

    def __init__(self) -> None:
        super().__init__(LONGEST_LINE, asyncio.get_running_loop())
        self.has_exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.has_exited.set()


class PipedProcess:
    """A program that the event loop talks to through its standard input and output. See `start_piped`."""

    def __init__(self, transport: asyncio.SubprocessTransport, protocol: _ExitProtocol) -> None:
        assert protocol.stdin and protocol.stdout
        self.stdin, self.stdout = protocol.stdin, protocol.stdout
        self._transport, self._has_exited = transport, protocol.has_exited

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._transport.get_returncode()

    def send(self, number: signal.Signals) -> None:
        """Does nothing if it has exited."""
        if self.exit_code is None:
            # The transport's own method would reap the process behind the event loop's back.
            with suppress(ProcessLookupError):
                os.kill(self._transport.get_pid(), number)

    async def wait(self) -> int:
        """Returns its exit code as soon as it has one. Some of its output may still be unread."""
        await self._has_exited.wait()
        assert self.exit_code is not None
        return self.exit_code

    async def close(self) -> None:
        """Kills it if it still runs, and closes its pipes."""
        self.send(signal.SIGKILL)
        await self.wait()
        self._transport.close()


async def start_piped(
    command: Sequence[str],
    *,
    folder: Path | None = None,
    environment: Environment = None,
    errors: IO[bytes] | Literal["merged", "dropped"] = "merged",
    is_detached: bool = False,
) -> PipedProcess:
    """`errors` is where its standard error goes. If it `is_detached`, Ctrl-C does not reach it."""
    named = {"merged": subprocess.STDOUT, "dropped": subprocess.DEVNULL}
    transport, protocol = await asyncio.get_running_loop().subprocess_exec(
        _ExitProtocol,
        *command,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=named[errors] if isinstance(errors, str) else errors,
        start_new_session=is_detached,
    )
    return PipedProcess(transport, protocol)
