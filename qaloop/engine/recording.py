"""Evidence of a run: a screenshot after each step, and a video."""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Filmable
from qaloop.engine.trace import StepEnded
from qaloop.engine.video import webm

MAX_FRAMES = 300
"""Beyond this, every other frame is dropped."""
PAUSE_SECONDS = 0.7
"""Steps run faster than a person can follow, so the video rests on the result of each."""


@dataclass(frozen=True)
class Shot:
    ended: StepEnded
    png: bytes | None
    """None if the page would not be photographed."""


class Recording:
    def __init__(self, driver: Driver) -> None:
        self.shots: list[Shot] = []
        self._driver = driver
        self._frames: list[tuple[float, bytes]] = []
        self._stills: list[tuple[float, bytes]] = []

    async def on_step(self, ended: StepEnded) -> None:
        """For `RunOptions.on_step`. Only a failed step is marked, since marking scrolls the page."""
        target: Target | None = getattr(ended.step, "target", None)
        png = None
        with suppress(ActionError):
            png = await self._driver.screenshot([target] if target and ended.verdict.step else [])
            if not self._stills or self._stills[-1][1] != png:
                self._stills.append((time.monotonic(), png))
        self.shots.append(Shot(ended, png))

    def on_frame(self, picture: bytes) -> None:
        self._frames.append((time.monotonic(), picture))
        if len(self._frames) > MAX_FRAMES:
            del self._frames[1::2]

    def video(self) -> bytes | None:
        """WebM, from the first step on: the login is left out. With no film it shows the screenshots."""
        if not self._stills:
            return None
        start, end = self.shots[0].ended.began, self._stills[-1][0]
        moments = [(at, picture, 0.0) for at, picture in self._frames if start <= at <= end]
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
