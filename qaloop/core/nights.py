"""The records of a night and its rounds."""

from datetime import datetime, timedelta
from typing import Literal

from qaloop.core.record import Record

RoundKind = Literal["survey", "explore", "fix", "recheck", "diff"]
Outcome = Literal[
    "done",  # did its work; a survey that is done has covered all it could reach
    "cut",  # ran out of time, and keeps what it had stored
    "committed",
    "refused",  # no fix passed the harness
    "failed",  # could not be carried out
    "stalled",  # ended by the watchdog
]
Cause = Literal["app", "browser", "model", "config"]
"""What made a round fail, where that is known."""
NightState = Literal[
    "running",
    "interrupted",  # its supervisor is dead or hung; never stored, since nobody is there to store it
    "finished",
    "stopped",
    "failed",
]
SpanKind = Literal[
    "worked",
    "stalled",  # the silence before the watchdog ended a round
    "waiting",  # between rounds: backing off, or for the model's allowance
    "slept",  # the machine did, or its clock was put forward
    "interrupted",  # no supervisor
]


class Round(Record):
    number: int
    kind: RoundKind
    ticket: int | None = None
    started: datetime
    ended: datetime | None = None
    outcome: Outcome | None = None
    summary: str = ""


class Night(Record):
    id: int
    state: NightState
    started: datetime
    deadline: datetime
    ended: datetime | None = None
    reason: str = ""
    """Why it ended."""
    commit: str | None = None
    branch: str | None = None
    """Where its fixes go. The branch exists only once there is one."""
    rounds: tuple[Round, ...] = ()


class Activity(Record):
    """What a running round last said that it does."""

    round: int
    kind: RoundKind
    ticket: int | None = None
    doing: str = ""
    condition: str = ""


class Pulse(Record):
    """What a running night does now."""

    night: int
    rounds: tuple[Activity, ...] = ()
    waiting: str = ""
    """Why no round runs."""


class Span(Record):
    kind: SpanKind
    started: datetime
    ended: datetime
    note: str = ""


class Timeline(Record):
    spans: tuple[Span, ...]
    """In order, with no gap or overlap: time counts as worked while any one round works."""

    def total(self, kind: SpanKind) -> timedelta:
        return sum((span.ended - span.started for span in self.spans if span.kind == kind), timedelta())
