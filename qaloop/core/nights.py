"""The records of a night and its rounds."""

from datetime import datetime
from typing import Literal

from qaloop.core.record import Record

RoundKind = Literal["survey", "explore", "fix", "recheck"]
Outcome = Literal[
    "done",  # did its work; a survey that is done has covered all it could reach
    "cut",  # ran out of time, and keeps what it had stored
    "committed",
    "refused",  # no fix passed the harness
    "failed",  # could not be carried out
    "stalled",  # ended by the watchdog
]
NightState = Literal["running", "finished", "stopped", "failed"]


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
