"""`[fix]`: what a fix must pass."""

from datetime import timedelta

from qaloop.core.durations import Duration
from qaloop.core.record import Record


class FixConfig(Record):
    gate: str | None = None
    test: str | None = None
    tests: tuple[str, ...] = ("tests/**",)
    requirements: str | None = None
    protected: tuple[str, ...] = ()
    gate_timeout: Duration = timedelta(minutes=30)
