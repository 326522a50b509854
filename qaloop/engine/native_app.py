"""An app whose state is in its own process, so that only a restart gives it a fresh window."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.core.steps import Action, Goto, Relaunch, Reload
from qaloop.drivers.protocol import Driver, Identity
from qaloop.engine.crashes import signal_for
from qaloop.sandbox.sandbox import Sandbox

HOME = Goto(url="/")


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
        signal = signal_for(ending, self._step)
        await self._relaunch()
        self._driver.signals.append(signal)
        return True

    async def _relaunch(self) -> None:
        earlier = list(self._driver.signals)
        await self._sandbox.relaunch()
        await self._driver.open(self._driver.condition)
        self._driver.signals[:0] = earlier
        self._forget_use()

    def _forget_use(self) -> None:
        self.is_used, self._step, self._printed = False, "", 0
