"""The work that the tracker holds for a night: tickets to fix, recheck or date, and fixes to carry over."""

from dataclasses import dataclass

from qaloop.core.nights import Night
from qaloop.diff.eligibility import commit_to_compare_with
from qaloop.gate.queue import fixes_to_carry, tickets_to_fix
from qaloop.proof.backlog import undated
from qaloop.sandbox.workspace import Workspace
from qaloop.scheduler.plan import Plan
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class PendingWork:
    to_fix: tuple[int, ...] = ()
    """Tickets, the most wanted first."""
    has_fixes_to_carry: bool = False
    has_tickets_to_recheck: bool = False
    has_tickets_to_date: bool = False
    has_new_commit: bool = False
    """Since the last night, and one that can be compared with that night's."""
    commit: str | None = None
    """What the next round tests."""


def read_pending_work(workspace: Workspace, plan: Plan, tracker: Tracker, night: Night) -> PendingWork:
    source = workspace.source
    if plan.ticket:
        to_fix = [ticket for ticket in [tracker.tickets.get(plan.ticket)] if ticket.state == "open"]
    else:
        to_fix = tickets_to_fix(tracker, workspace.project.config.fix, night.id)
    return PendingWork(
        to_fix=tuple(ticket.id for ticket in to_fix),
        has_fixes_to_carry=_has_fixes_to_carry(workspace, plan, tracker, night),
        has_tickets_to_recheck=bool(tracker.search.counts() or tracker.unproved.count()),
        has_tickets_to_date=bool(source and undated(tracker, workspace.project)),
        has_new_commit=bool(commit_to_compare_with(workspace, tracker, night)),
        commit=(source and night.branch and source.tip(night.branch)) or night.commit,
    )


def _has_fixes_to_carry(workspace: Workspace, plan: Plan, tracker: Tracker, night: Night) -> bool:
    source, config = workspace.source, workspace.project.config
    if not (source and config.app.start and config.fix.gate and plan.wants("fix")):
        return False
    return any(ticket.fix_branch != night.branch for ticket in fixes_to_carry(tracker, source))
