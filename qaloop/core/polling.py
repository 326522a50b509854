"""Waiting for something that gives no event, such as a port that opens or a tree that stops changing."""

import asyncio
import math
import time


class Poll:
    """Paces a loop that checks a condition, and tells it when its time is up.

    poll = Poll(seconds=5, every=0.05)
    while not is_ready():
        if not await poll.again():
            raise ...
    """

    def __init__(self, seconds: float = math.inf, *, every: float) -> None:
        self._end, self._interval = time.monotonic() + seconds, every

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._end

    async def again(self) -> bool:
        """Sleeps for one interval and returns True, or returns False at once if the time is up."""
        if self.is_over:
            return False
        await asyncio.sleep(self._interval)
        return True

    def again_blocking(self) -> bool:
        """The same as `again`, for code that has no event loop."""
        if self.is_over:
            return False
        time.sleep(self._interval)
        return True
