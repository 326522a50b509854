"""`[night]`: the limits of a round, and how a night's time is shared."""

from datetime import timedelta

from pydantic import Field

from qaloop.core.durations import Duration
from qaloop.core.record import Record


class NightConfig(Record):
    round: Duration = timedelta(minutes=20)
    stall: Duration = timedelta(minutes=5)
    looking_share: float = Field(default=0.3, ge=0, lt=1)
    """The part of the time that surveys and explorers keep, however many tickets wait."""
    keep_awake: bool = True
