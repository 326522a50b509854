"""A night's time, which holds across sleep and changes of the clock."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from qaloop.core.record import now

SLIP_SECONDS = 5.0
"""A gap between two looks that is longer than any load explains."""
BORNE_LOAD = 4
WINDING_UP = (timedelta(seconds=10), timedelta(minutes=1))


def last_round_ends(started: datetime, deadline: datetime, load_a_core: float) -> datetime:
    """Early enough to end every process and write the report by the deadline, on a starved machine too."""
    length, (least, most) = deadline - started, WINDING_UP
    needed = max(length / 200, least * max(1, load_a_core / BORNE_LOAD))
    return deadline - min(needed, most, length / 4)


class NightClock:
    """Follows the wall clock forward, but never back: the deadline comes when either the clock shows it or
    its time has passed, whichever is first."""

    def __init__(
        self,
        not_before: datetime,
        wall: Callable[[], datetime] = now,
        uptime: Callable[[], float] = time.monotonic,
    ) -> None:
        self._wall, self._uptime = wall, uptime
        self._now, self._looked = max(wall(), not_before), uptime()
        self._awake = self._skipped = 0.0

    def now(self) -> datetime:
        uptime, wall = self._uptime(), self._wall()
        passed, self._looked = uptime - self._looked, uptime
        counted = self._now + timedelta(seconds=passed)
        self._now = max(counted, wall)
        self._awake += min(passed, SLIP_SECONDS)
        if (skipped := (self._now - counted).total_seconds()) > SLIP_SECONDS:
            self._skipped += skipped
        return self._now

    def awake(self) -> float:
        """Seconds in which the supervisor could have heard from a round. Stalls are measured in these."""
        self.now()
        return self._awake

    def take_sleep(self) -> float:
        """The seconds that the machine has slept since this was last asked."""
        self.now()
        slept, self._skipped = self._skipped, 0.0
        return slept
