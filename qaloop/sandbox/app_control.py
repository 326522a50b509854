"""How a native app's driver and its sandbox work together to start the app."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from qaloop.process.command_runner import RunningCommand
from qaloop.process.programs import CommandResult
from qaloop.sandbox.commands import Commands

RUN_SECONDS = 30


class AppControl:
    """What a driver may do in the sandbox. One lasts through the app's restarts, until the sandbox stops."""

    def __init__(self, commands: Commands, expose: Callable[[int], None], output: Callable[[], str]) -> None:
        context = commands.context
        self.app, self.variables = context.app, context.variables
        self.port = int(context.values["port"])
        self.owner = commands.owner
        """Marks the sandbox's processes."""
        self.folder = context.layout.run
        """Has the same path inside and out. A clean start leaves it alone."""
        self.expose = expose
        """Lets qaloop reach a port that the app opens on 127.0.0.1."""
        self.output = output
        """Returns the app's latest output."""
        self._commands = commands
        self._started: list[RunningCommand] = []

    def start(self, name: str, words: Sequence[str], variables: Mapping[str, str]) -> RunningCommand:
        """Starts a program that the app needs, such as a display server, contained like the app."""
        command = self._commands.start_server(
            name, f"exec {shlex.join(words)}", values=None, variables=variables
        )
        self._started.append(command)
        return command

    async def run(self, words: Sequence[str], variables: Mapping[str, str]) -> CommandResult:
        command = self._commands.launch("driver", shlex.join(words), values=None, variables=variables)
        return await command.finish(RUN_SECONDS)

    def clear(self) -> None:
        while self._started:
            self._started.pop().end()


@runtime_checkable
class NativeAppDriver(Protocol):
    """A driver whose app has its own process, so that only a restart gives a fresh window.

    The stage does `relaunch`, `reload` and `goto /` for it, and calls `open` after each start of the app. The
    driver raises `AppError` when the app does not answer; the stage finds out whether it crashed.
    """

    def check_system(self) -> str:
        """Says that the machine has what the driver needs, or raises with what to install."""
        ...

    async def before_launch(self, premises: AppControl) -> Mapping[str, str]:
        """Variables for the app. The driver's `condition` is already the one that it will be opened at.

        The parameter keeps the name that release 0.1 gave it.
        """
        ...

    async def is_app_ready(self) -> bool:
        """Whether the app has a window to drive."""
        ...
