"""`[night]`: the limits of a round."""

from datetime import timedelta

from qaloop.core.durations import Duration
from qaloop.core.record import Record


class NightConfig(Record):
    round: Duration = timedelta(minutes=20)
    stall: Duration = timedelta(minutes=5)
