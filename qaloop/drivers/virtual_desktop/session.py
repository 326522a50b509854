"""Runs a virtual desktop's programs in the app's sandbox, and keeps the variables that lead to them."""

import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from qaloop.core.errors import CannotRun
from qaloop.core.polling import Poll
from qaloop.drivers.virtual_desktop.requirements import program
from qaloop.process.command_runner import RunningCommand
from qaloop.process.programs import last_words
from qaloop.sandbox.app_control import AppControl

START_SECONDS = 30
POLL_SECONDS = 0.02


class DesktopSession:
    def __init__(self, app_control: AppControl) -> None:
        self.app_control = app_control
        self.folder = app_control.folder / "xdg"
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700)
        self.variables = {
            "XDG_RUNTIME_DIR": str(self.folder),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.folder}/bus",
            "GSETTINGS_BACKEND": "keyfile",
            "GSK_RENDERER": "cairo",
            "GTK_USE_PORTAL": "0",
            "LANG": app_control.variables.get("LANG", "C.UTF-8"),
        }
        self._started: list[RunningCommand] = []

    def copy_in(self, name: str) -> str:
        """Copies a file of this package to where the sandbox can read it."""
        return str(shutil.copy(Path(__file__).with_name(name), self.folder))

    def start(self, name: str, *arguments: str) -> RunningCommand:
        self._started.append(
            self.app_control.start(name, [program(name) or name, *arguments], self.variables)
        )
        return self._started[-1]

    async def start_server(self, socket: str, name: str, *arguments: str) -> None:
        """Returns once that socket is in the runtime folder."""

        async def is_there() -> bool:
            return (self.folder / socket).exists()

        await self.wait_until(is_there, name, self.start(name, *arguments))

    async def wait_until(
        self, is_ready: Callable[[], Awaitable[object]], name: str, command: RunningCommand
    ) -> None:
        poll = Poll(START_SECONDS, every=POLL_SECONDS)
        while not await is_ready():
            if command.exit_code is not None or not await poll.again():
                raise CannotRun(
                    f"The private desktop's {name} did not start. {last_words(command.last_output())}"
                )

    async def ask(self, *words: str) -> str | None:
        """What that command prints; None if it fails."""
        result = await self.app_control.run(words, self.variables)
        return result.output if result.exit_code == 0 else None

    async def run(self, *words: str) -> None:
        result = await self.app_control.run(words, self.variables)
        if result.exit_code != 0:
            raise CannotRun(
                f"In the private desktop, {words[0]} {result.ending}. {last_words(result.output)}"
            )

    def end(self) -> None:
        while self._started:
            self._started.pop().end()
