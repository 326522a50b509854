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

    async def again(self) -> bool:
        """Sleeps for one interval and returns True, or returns False at once if the time is up."""
        if time.monotonic() >= self._end:
            return False
        await asyncio.sleep(self._interval)
        return True

    def again_blocking(self) -> bool:
        """The same as `again`, for code that has no event loop."""
        if time.monotonic() >= self._end:
            return False
        time.sleep(self._interval)
        return True
