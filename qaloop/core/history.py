"""What has happened to a ticket."""

from datetime import datetime
from typing import Literal

from qaloop.core.record import Record

Actor = Literal["person", "model", "qaloop"]
ChangeKind = Literal[
    "filed",
    "commented",
    "accepted",
    "dismissed",
    "closed",
    "duplicate",
    "reopened",
    "regressed",
    "severity",
    "labelled",
    "undone",
    "proved",
    "weighed",
    "dated",
    "flagged",
    "unflagged",
    "fixed",
    "fix-failed",
    "fix-rejected",
]


class Change(Record):
    action: int
    """Shared by the changes that one action made to several tickets, which are undone together."""
    ticket: int
    at: datetime
    actor: Actor
    night: int | None
    kind: ChangeKind
    text: str
    """A sentence on what happened, or the comment itself."""
    is_undone: bool = False
