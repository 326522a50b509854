"""Which tickets a night fixes unasked, and which earlier fixes it takes along."""

from qaloop.core.config.sections import FixConfig
from qaloop.core.findings import SEVERITIES
from qaloop.core.tickets import Ticket
from qaloop.sandbox.source import Source
from qaloop.tracker.tracker import Tracker


def tickets_to_fix(tracker: Tracker, config: FixConfig, night: int) -> list[Ticket]:
    """Those that a person accepted come first, whatever their severity; then the gravest, then the oldest."""
    tonight = tracker.attempts.of_night(night)
    if sum(attempt.outcome in ("committed", "proposed") for attempt in tonight) >= config.max_per_night:
        return []
    tried = {each.ticket for each in tonight if each.outcome not in ("unfinished", "carried", "left-behind")}
    floor = SEVERITIES.index(config.min_severity)
    fixable = [
        ticket
        for ticket in tracker.tickets.in_states("open")
        if ticket.may_be_fixed_unasked
        and ticket.id not in tried
        and (ticket.accepted or SEVERITIES.index(ticket.severity) <= floor)
    ]
    return sorted(fixable, key=lambda ticket: (not ticket.accepted, ticket.finding.rank))


def fixes_to_carry(tracker: Tracker, source: Source) -> list[Ticket]:
    """Fixed tickets whose commit a night's branch holds and the base does not, oldest commit first."""
    if not (fixed := {ticket.fix_commit: ticket for ticket in tracker.tickets.in_states("fixed")}):
        return []
    unmerged = source.git.log(f"^{source.base_commit}", branches="qaloop", reverse=True, topo_order=True)
    return [fixed[commit.id] for commit in unmerged if commit.id in fixed]
