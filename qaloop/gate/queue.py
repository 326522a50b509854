"""Which tickets a night fixes unasked, and which earlier fixes it takes along."""

from qaloop.core.config.fix import FixConfig
from qaloop.core.findings import SEVERITIES
from qaloop.core.tickets import Ticket
from qaloop.sandbox.git import ask_git
from qaloop.sandbox.source import Source
from qaloop.tracker.tracker import Tracker


def tickets_to_fix(tracker: Tracker, config: FixConfig, night: int) -> list[Ticket]:
    """Those that a person accepted come first, whatever their severity; then the gravest, then the oldest."""
    tonight = tracker.attempts.of_night(night)
    if sum(attempt.outcome in ("committed", "proposed") for attempt in tonight) >= config.max_per_night:
        return []
    tried = {each.ticket for each in tonight if each.outcome not in ("unfinished", "carried", "left-behind")}
    floor = SEVERITIES.index(config.min_severity)
    takable = [
        ticket
        for ticket in tracker.tickets.in_states("open")
        if ticket.may_be_fixed_unasked
        and ticket.id not in tried
        and (ticket.accepted or _rank(ticket) <= floor)
    ]
    return sorted(takable, key=lambda ticket: (not ticket.accepted, _rank(ticket)))


def fixes_to_carry(tracker: Tracker, source: Source) -> list[Ticket]:
    """Fixed tickets whose commit a night's branch holds and the base does not, oldest commit first."""
    if not (fixed := {ticket.fix_commit: ticket for ticket in tracker.tickets.in_states("fixed")}):
        return []
    on_nights = ("--reverse", "--topo-order", "--branches=qaloop", f"^{source.base_commit}")
    unmerged = ask_git(source.repository, "rev-list", *on_nights) or ""
    return [fixed[commit] for commit in unmerged.split() if commit in fixed]


def _rank(ticket: Ticket) -> int:
    return SEVERITIES.index(ticket.severity)
