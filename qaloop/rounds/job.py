"""A round as plain data: all that a process needs to carry it out."""

from datetime import datetime

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.nights import RoundKind
from qaloop.core.record import Record
from qaloop.sandbox.workspace import Workspace


class Job(Record):
    kind: RoundKind
    night: int
    number: int
    workspace: Workspace
    deadline: datetime
    """The night's. The watchdog holds the round to its own limit."""
    commit: str | None
    """What to test: the night's branch once it has a fix, and the base branch until then."""
    branch: str | None
    budget_usd: float
    """What is left of the night's."""
    ticket: int | None = None
    persona: str = "novice"
    condition: Condition = DESKTOP
