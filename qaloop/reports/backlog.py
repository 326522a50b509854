"""The tickets, sorted into what a person does with them in the morning."""

from collections import defaultdict
from dataclasses import dataclass

from qaloop.core.attempts import Attempt
from qaloop.core.findings import SEVERITIES
from qaloop.core.tickets import Ticket
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class TicketAttempt:
    """A ticket, with the last try at fixing it that a person should see."""

    ticket: Ticket
    attempt: Attempt | None


@dataclass(frozen=True)
class Backlog:
    """Each list has the most severe first."""

    decisions: list[TicketAttempt]
    fixes: list[TicketAttempt]
    """All that wait to be merged, whichever night made them."""
    new: list[Ticket]
    regressed: list[Ticket]
    opinions: list[Ticket]
    older: list[Ticket]
    closed: list[Ticket]
    """Those that this night closed."""

    @property
    def groups(self) -> list[list[Ticket]]:
        """Tonight's bugs that are still open. Those of one walker and severity stand together."""
        alike = defaultdict(list)
        for ticket in _by_severity([*self.regressed, *self.new]):
            if ticket.state == "open":
                is_alone = "regression" in ticket.flags or not ticket.finding.walker
                alike[ticket.id if is_alone else (ticket.severity, ticket.finding.walker)].append(ticket)
        return list(alike.values())

    @property
    def unmerged(self) -> list[Ticket]:
        """Every bug that the base branch still has: open, or fixed only on a night's branch."""
        fixed = (work.ticket for work in self.fixes if work.ticket.confidence != "opinion")
        return list({each.id: each for each in (*self.regressed, *self.new, *self.older, *fixed)}.values())

    @property
    def branches(self) -> list[str]:
        return sorted({work.ticket.fix_branch for work in self.fixes if work.ticket.fix_branch})


def backlog_after(night: int | None, tracker: Tracker) -> Backlog:
    changed = defaultdict(set)
    for change in tracker.statistics.changes_in(night) if night else ():
        changed[change.kind].add(change.ticket)
    live = _by_severity(tracker.tickets.in_states("open", "fixed"))
    bugs = [ticket for ticket in live if ticket.confidence != "opinion"]
    tonight = changed["filed"] | changed["regressed"]
    stuck = {attempt.ticket: attempt for attempt in tracker.attempts.waiting()}
    closed = map(tracker.tickets.get, sorted(changed["closed"]))
    return Backlog(
        decisions=[
            TicketAttempt(ticket, stuck.get(ticket.id))
            for ticket in live
            if ticket.waits_because and (ticket.confidence != "opinion" or ticket.id in stuck)
        ],
        fixes=[
            TicketAttempt(ticket, shown_attempt(ticket, tracker))
            for ticket in live
            if ticket.state == "fixed"
        ],
        new=[ticket for ticket in bugs if ticket.id in changed["filed"] - changed["regressed"]],
        regressed=[ticket for ticket in bugs if ticket.id in changed["regressed"]],
        opinions=[ticket for ticket in live if ticket.confidence == "opinion" and ticket.state == "open"],
        older=[ticket for ticket in bugs if ticket.state == "open" and ticket.id not in tonight],
        closed=[ticket for ticket in closed if ticket.state == "closed"],
    )


def shown_attempt(ticket: Ticket, tracker: Tracker) -> Attempt | None:
    """The attempt that made the fix, or else the latest. A carried fix keeps its original's pictures."""
    attempts = tracker.attempts.of_ticket(ticket.id)
    made = [each for each in attempts if ticket.fix_commit and each.outcome in ("committed", "carried")]
    if not made:
        return attempts[-1] if attempts else None
    pictured = next((each for each in reversed(made) if each.before or each.after), made[-1])
    return made[-1].model_copy(update={"before": pictured.before, "after": pictured.after})


def _by_severity(tickets: list[Ticket]) -> list[Ticket]:
    return sorted(tickets, key=lambda ticket: SEVERITIES.index(ticket.severity))
