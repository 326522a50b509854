"""An app whose state is in its own process, so that only a restart gives it a fresh window."""

import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.core.signals import Signal
from qaloop.core.steps import Action, Goto, Relaunch, Reload
from qaloop.drivers.protocol import Driver, Identity
from qaloop.process.programs import CommandResult
from qaloop.sandbox.sandbox import Sandbox

HOME = Goto(url="/")
BY_A_SHELL = 128
"""A shell passes on the signal that ended its command as this plus the signal's number."""
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
"""The system's or a person's doing, so no fault of the app."""
OUTPUT_LINES = 30


class NativeApp:
    def __init__(self, sandbox: Sandbox, driver: Driver) -> None:
        self.is_used = False
        """Since its start, the login aside."""
        self._sandbox, self._driver = sandbox, driver
        self._step, self._printed = "", 0
        """The last action that found it alive, and how much it had printed by then."""

    async def restart(self, condition: Condition) -> None:
        """On its data as seeded."""
        self._driver.condition = condition  # On Wayland the size is chosen before the app starts.
        self._forget_use()
        await self._sandbox.restart()

    async def perform(self, action: Action, pinned: Sequence[Identity]) -> None:
        if action == HOME and not self.is_used:
            return
        if action == HOME or isinstance(action, Relaunch | Reload):
            await self._relaunch()
            return
        if self._sandbox.is_running:  # Or it crashed late, and the action before is to blame.
            self._step, self._printed = str(action), self._sandbox.printed
        self.is_used = True
        async with self.reviving():
            await self._driver.perform(action, pinned)

    @asynccontextmanager
    async def reviving(self) -> AsyncIterator[None]:
        """An app that ends is started again, as a browser reopens a page that crashed."""
        try:
            yield
        except AppError:
            if not await self._revive():
                raise
        else:
            if not self._sandbox.is_running:
                await self._revive()

    async def _revive(self) -> bool:
        """False if the app has not ended."""
        if not (ending := await self._sandbox.ending(self._printed)):
            return False
        ended = _signal_for(ending, self._step)
        await self._relaunch()
        self._driver.signals.append(ended)
        return True

    async def _relaunch(self) -> None:
        earlier = list(self._driver.signals)
        await self._sandbox.relaunch()
        await self._driver.open(self._driver.condition)
        self._driver.signals[:0] = earlier
        self._forget_use()

    def _forget_use(self) -> None:
        self.is_used, self._step, self._printed = False, "", 0


def crash_text(who: str, ending: CommandResult) -> str:
    """How it ended, and then its last lines."""
    how = "stopped listening" if ending.exit_code is None else ending.ending
    if killer := _killer(ending):
        how = f"was ended by {killer.name}"
    return "\n".join([f"{who} {how}.", *ending.output.splitlines()[-OUTPUT_LINES:]])


def _signal_for(ending: CommandResult, step: str) -> Signal:
    """`ending` holds what the app printed during `step`."""
    if not ending.exit_code:
        return Signal(kind="app-quit", text="The app quit, and was started again.")
    if (killer := _killer(ending)) and killer in FROM_OUTSIDE:
        raise AppError(f"Something ended the app with {killer.name}.")
    return Signal(kind="app-crash", text=crash_text("The app", ending), resource=step)


def _killer(ending: CommandResult) -> signal.Signals | None:
    code = ending.exit_code or 0
    number = -code if code < 0 else code - BY_A_SHELL
    return signal.Signals(number) if number in set(signal.Signals) else None
