"""A round as plain data: all that a process needs to carry it out."""

from datetime import datetime, timedelta

from qaloop.core.nights import RoundKind
from qaloop.core.record import Record
from qaloop.sandbox.workspace import Workspace

HEARTBEAT = b"\n"
"""Among its events, a round sends this to say that it is not frozen."""


class Job(Record):
    kind: RoundKind
    night: int
    number: int
    workspace: Workspace
    """Its folder is this round's alone while it runs, and keeps the builds of earlier rounds."""
    deadline: datetime
    """The night's, less the time to wind up."""
    limit: timedelta
    """The round's own time, builds and gate aside. The watchdog holds it to both."""
    commit: str | None
    """What to test: the night's branch once it has a fix, and the base branch until then."""
    branch: str | None
    budget_usd: float
    """This round's share of what is left of the night's."""
    ticket: int | None = None
    persona: str | None = None
    """Unless the user named one, an explore round chooses its own."""
    is_spare_time: bool = False
    """For a recheck: the night has nothing better to do."""
    is_mapped: bool = False
    """For a survey: an earlier one has finished tonight's map."""
    idle_seconds: float = 0
    """For a survey: how long the sequences of earlier ones have reached nothing new."""
    seed: int | None = None
