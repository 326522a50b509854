"""A night's clock, which survives the machine's sleep and changes of the wall clock."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from qaloop.core.record import now

MAX_GAP_SECONDS = 5.0
"""A longer gap between two readings of the clock is sleep, not load."""
TOLERATED_LOAD = 4
SHUTDOWN_TIME = (timedelta(seconds=10), timedelta(minutes=1))
"""The least and the most that is set aside before the deadline."""


def last_round_ends(started: datetime, deadline: datetime, load_per_core: float) -> datetime:
    """When rounds must stop, so that clean-up and the report finish by the deadline, even under load."""
    length, (least, most) = deadline - started, SHUTDOWN_TIME
    needed = max(length / 200, least * max(1, load_per_core / TOLERATED_LOAD))
    return deadline - min(needed, most, length / 4)


class NightClock:
    """Follows the wall clock forward but never back.

    So the deadline comes when the wall clock shows it or its time has passed, whichever is first.
    """

    def __init__(
        self,
        not_before: datetime,
        wall: Callable[[], datetime] = now,
        uptime: Callable[[], float] = time.monotonic,
    ) -> None:
        self._wall, self._uptime = wall, uptime
        self._now, self._last_uptime = max(wall(), not_before), uptime()
        self._awake = self._skipped = 0.0

    def now(self) -> datetime:
        uptime, wall = self._uptime(), self._wall()
        passed, self._last_uptime = uptime - self._last_uptime, uptime
        counted = self._now + timedelta(seconds=passed)
        self._now = max(counted, wall)
        self._awake += min(passed, MAX_GAP_SECONDS)
        if (skipped := (self._now - counted).total_seconds()) > MAX_GAP_SECONDS:
            self._skipped += skipped
        return self._now

    def awake(self) -> float:
        """Seconds in which the supervisor was running, and so could hear a round. Stalls count these."""
        self.now()
        return self._awake

    def take_sleep(self) -> float:
        """The seconds that the machine has slept since this was last asked."""
        self.now()
        slept, self._skipped = self._skipped, 0.0
        return slept
