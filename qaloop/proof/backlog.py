"""Which tickets replays can say something about."""

from datetime import datetime
from math import ceil, log

from qaloop.core.project import Project
from qaloop.core.tickets import REPLAYS, Ticket
from qaloop.tracker.tracker import Tracker

LUCK = 0.01
"""The chance that a flaky bug which is still there passes often enough to close its ticket."""


def to_recheck(tracker: Tracker, project: Project, since: datetime) -> list[Ticket]:
    """Those not replayed since then: fixed ones, then open, then closed, and the longest unchecked first."""
    states = ("fixed", "open", "closed")
    due = [
        ticket
        for ticket in tracker.tickets.in_states("fixed", "open", "closed")
        if ticket.finding.expectation
        and (ticket.rechecked or ticket.filed) < since
        # An app that qaloop did not start is of no known commit, so it cannot speak for the base branch.
        and (project.config.app.start or not ticket.commit)
        and (ticket.replays or ticket.state != "closed")
    ]
    return sorted(due, key=lambda ticket: (states.index(ticket.state), ticket.rechecked or ticket.filed))


def undated(tracker: Tracker, project: Project) -> list[Ticket]:
    """A flaky flow would send a bisection the wrong way."""
    return [
        ticket
        for ticket in (tracker.tickets.in_states("open", "fixed") if project.config.app.start else ())
        if ticket.confidence == "proved"
        and ticket.commit
        and not (ticket.is_dated or "stale" in ticket.flags)
    ]


def passes_to_close(ticket: Ticket) -> int:
    if ticket.confidence != "flaky":
        return REPLAYS
    rate = ticket.failures / (ticket.replays + 2)  # Ten replays give only a rough rate, so take it as lower.
    return max(REPLAYS, ceil(log(LUCK) / log(1 - rate)))


def replays_to_judge(ticket: Ticket) -> int:
    """For a fix: so many replays show whether its fault is there."""
    return passes_to_close(ticket) if ticket.confidence == "flaky" else 1
