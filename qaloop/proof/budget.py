"""A limit on work that could always go on."""

import time
from datetime import timedelta


class TimeBudget:
    def __init__(self, length: timedelta) -> None:
        self._end = time.monotonic() + length.total_seconds()

    @property
    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    def extend(self, seconds: float) -> None:
        self._end += seconds

    def is_left(self) -> bool:
        return self.seconds_left > 0
