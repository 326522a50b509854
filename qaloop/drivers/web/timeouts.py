"""Whatever goes wrong in a window comes out in bounded time, as one of qaloop's own errors."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from playwright.async_api import Error

from qaloop.core.errors import ActionError, BrowserError, NoAnswer
from qaloop.core.text import one_line
from qaloop.drivers.web.frames import is_departure
from qaloop.drivers.web.listener import Listener
from qaloop.drivers.web.settler import Settler
from qaloop.drivers.web.windows import Windows

FROZEN_SECONDS = 20.0
"""A page that takes longer over one request of ours is frozen. It outlasts every wait within a step."""
LOAD_SECONDS = 20.0
"""The further time that a server gets to send a page."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class TimedCalls:
    windows: Windows
    settler: Settler
    listener: Listener

    async def read(self, work: Callable[[], Awaitable[Result]], effort: int = 1) -> Result:
        """For work that does no harm twice: it starts again if the document goes away under it."""

        async def persistently() -> Result:
            while True:
                try:
                    await self.windows.ready()
                    return await work()
                except Error as error:
                    if not (is_departure(error) and self.windows.is_connected):
                        raise
                    await asyncio.sleep(0.01)

        return await self.once(persistently(), effort)

    async def once(self, work: Awaitable[Result], effort: int = 1) -> Result:
        """`effort` multiplies the time allowed."""
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task], timeout=FROZEN_SECONDS * effort)
            if not task.done() and self._is_loading:
                await asyncio.wait([task], timeout=LOAD_SECONDS)
            if task.done():
                return task.result()
        except Error as error:
            raise await self._explained(error) from error
        finally:
            task.cancel()
        raise await self._timed_out()

    async def settle(self, hurries: bool = False) -> None:
        await self.settler.settle(self.once, hurries)

    @property
    def _is_loading(self) -> bool:
        return self.settler.requests.is_loading(self.windows.context.pages[-1:])

    async def _explained(self, error: Error) -> Exception:
        if not self.windows.is_connected:
            return BrowserError("The browser went away.")
        if "crashed" in error.message or self.windows.crashed:
            return await self._reopened("The page crashed")
        return ActionError(one_line(error.message.split("\nCall log")[0]))

    async def _timed_out(self) -> ActionError:
        if self._is_loading:
            with suppress(Error):
                await (await self.windows.session()).send("Page.stopLoading")
            return NoAnswer(f"The server sent no page for {FROZEN_SECONDS + LOAD_SECONDS:g} s.")
        frozen = f"The page froze for {FROZEN_SECONDS:g} s"
        if self.windows.crashed or not await self.windows.unfreeze():
            return await self._reopened("The page crashed" if self.windows.crashed else frozen)
        self.listener.tell("crash", frozen)
        return NoAnswer(f"{frozen}, so its script was stopped.")

    async def _reopened(self, why: str) -> ActionError:
        self.listener.tell("crash", why)
        with suppress(Error, TimeoutError):  # The next call meets the same trouble, and says so.
            await self.windows.replace()
            await self.settler.settle(lambda asking: asyncio.wait_for(asking, FROZEN_SECONDS))
        return NoAnswer(f"{why}, and was opened again.")
