"""Waiting for an unavailable API, never past the deadline."""

import asyncio
import random
from datetime import datetime, timedelta

from qaloop.agents.anthropic_api.failures import Unavailable
from qaloop.agents.heartbeat import heartbeat
from qaloop.agents.protocol import Ending
from qaloop.core.durations import format_duration
from qaloop.core.events import Emit
from qaloop.core.record import now

FIRST_WAIT_SECONDS = 1.0
MOST_TRIES = 9
"""About four minutes of doubling waits. In a longer outage, rounds without a model use the time better."""


class Backoff:
    def __init__(self, deadline: datetime, emit: Emit) -> None:
        self._deadline = deadline
        self._emit = emit
        self._failures = 0

    def reset(self) -> None:
        self._failures = 0

    async def wait_out(self, failure: Unavailable) -> Ending | None:
        """Returns when it is time to try again, or at once with the reason not to."""
        self._failures += 1
        if self._failures >= MOST_TRIES:
            return Ending("gave-up", f"{MOST_TRIES} calls in a row failed. {failure}")
        seconds = failure.retry_after
        if seconds is None:
            # Jitter keeps parallel rounds from all coming back at once.
            seconds = FIRST_WAIT_SECONDS * 2 ** (self._failures - 1) * random.uniform(0.75, 1)
        wait = timedelta(seconds=seconds)
        if wait >= self._deadline - now():
            return Ending("out-of-time", f"No time is left to wait {format_duration(wait)}. {failure}")
        with heartbeat(self._emit, f"Waiting {format_duration(wait)} to try again. {failure}"):
            await asyncio.sleep(seconds)
        return None
