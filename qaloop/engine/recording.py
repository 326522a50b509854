"""Pictures of a run: a screenshot after each step, and a video."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cached_property

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Filmable
from qaloop.engine.video import webm

MAX_FRAMES = 300
"""Beyond this, every other frame is dropped."""
PAUSE_SECONDS = 0.7
"""Steps run faster than a person can follow, so the video rests on the result of each."""


class Recording:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._frames: list[tuple[float, bytes]] = []
        self._stills: list[tuple[float, bytes]] = []

    async def screenshot(self, marks: Sequence[Target] = ()) -> bytes | None:
        """Also goes into the video. None if the page gives none."""
        with suppress(ActionError):
            png = await self._driver.screenshot(marks)
            if not self._stills or self._stills[-1][1] != png:
                self._stills.append((time.monotonic(), png))
            return png
        return None

    def on_frame(self, picture: bytes) -> None:
        self._frames.append((time.monotonic(), picture))
        if len(self._frames) > MAX_FRAMES:
            del self._frames[1::2]

    @cached_property
    def video(self) -> bytes | None:
        """WebM. With a driver that cannot film, it shows the screenshots."""
        if not self._stills:
            return None
        end = self._stills[-1][0]
        moments = [(at, picture, 0.0) for at, picture in self._frames if at <= end]
        moments += [(at, png, PAUSE_SECONDS) for at, png in self._stills]
        frames, delay = [], 0.0
        for at, picture, pause in sorted(moments):
            frames.append((at + delay, picture))
            delay += pause + 0.001  # No two frames may share a millisecond.
        return webm([*frames, (end + delay, frames[-1][1])])


@asynccontextmanager
async def record(driver: Driver) -> AsyncIterator[Recording]:
    recording = Recording(driver)
    async with AsyncExitStack() as stack:
        if isinstance(driver, Filmable):
            await stack.enter_async_context(driver.filming(recording.on_frame))
        yield recording
