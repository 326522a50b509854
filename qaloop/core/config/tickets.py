"""`[tickets]`: what proving a ticket may cost."""

from datetime import timedelta

from pydantic import Field

from qaloop.core.durations import Duration
from qaloop.core.record import Record


class TicketsConfig(Record):
    shrink: Duration = timedelta(minutes=3)
    """For one finding of a model."""
    dating: Duration = timedelta(minutes=2)
    """For all tickets, before a night's other work. What takes longer waits for spare time."""
    evidence_mb: float = Field(default=500, ge=0, allow_inf_nan=False)
