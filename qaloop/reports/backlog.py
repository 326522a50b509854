"""The tickets, sorted into what a person does with them in the morning."""

from collections import defaultdict
from dataclasses import dataclass

from qaloop.core.attempts import Attempt
from qaloop.core.findings import Category
from qaloop.core.tickets import Ticket
from qaloop.tracker.tracker import Tracker

CAUSES = {
    walker: cause
    for walkers, cause in {
        "unnamed-control unnamed-image": "Missing names for screen readers",
        "contrast": "Text with too little contrast",
        "focus-ring hidden-focus focus-trap enter-submits": "Trouble for the keyboard",
        "cut-off spill sideways-scroll stray-wrap sliver": "Content that does not fit",
        "overlap unreachable": "Things that cover each other",
        "failed-request broken-image": "Files that do not load",
        "pseudo-language untranslated": "Other languages",
    }.items()
    for walker in walkers.split()
}
"""By walker. One kind of change tends to mend all the tickets of a cause."""
OTHER_CAUSES: dict[Category, str] = {
    "data": "Small faults in data",
    "access": "Small faults in access",
    "error": "Small errors",
    "behaviour": "Small faults in behaviour",
    "layout": "Other faults in layout",
    "accessibility": "Other barriers",
    "usability": "Awkward to use",
}


@dataclass(frozen=True)
class Cause:
    name: str
    tickets: list[Ticket]


@dataclass(frozen=True)
class TicketAttempt:
    """A ticket, with the last try at fixing it that a person should see."""

    ticket: Ticket
    attempt: Attempt | None


@dataclass(frozen=True)
class Backlog:
    """Each list has the most harmful first."""

    decisions: list[TicketAttempt]
    fixes: list[TicketAttempt]
    """All that wait to be merged, whichever night made them."""
    new: list[Ticket]
    regressed: list[Ticket]
    opinions: list[Ticket]
    older: list[Ticket]
    closed: list[Ticket]
    """Those that this night closed."""

    found: list[Ticket]
    """The bugs that this night filed, whatever a person has done with them since."""
    came_back: list[Ticket]
    """The same for regressions."""
    merged: list[Ticket]
    """Their fixes are on the base branch, and no recheck has tried them there."""

    @property
    def open_bugs(self) -> list[Ticket]:
        """Of any night."""
        return _by_harm([each for each in (*self.regressed, *self.new, *self.older) if each.state == "open"])

    @property
    def serious(self) -> list[Ticket]:
        return [ticket for ticket in self.open_bugs if not _is_polish(ticket)]

    @property
    def polish(self) -> list[Cause]:
        """The other open bugs."""
        alike = defaultdict(list)
        for ticket in filter(_is_polish, self.open_bugs):
            alike[CAUSES.get(ticket.finding.walker or "") or OTHER_CAUSES[ticket.category]].append(ticket)
        return [Cause(name, tickets) for name, tickets in alike.items()]

    @property
    def unmerged(self) -> list[Ticket]:
        """Every bug that the base branch still has: open, or fixed only on a night's branch."""
        fixed = (work.ticket for work in self.fixes if work.ticket.confidence != "opinion")
        every = (*self.regressed, *self.new, *self.older, *fixed)
        return list({each.id: each for each in every if "merged" not in each.flags}.values())


def backlog_after(night: int | None, tracker: Tracker) -> Backlog:
    changed = defaultdict(set)
    for change in tracker.statistics.changes_in(night) if night else ():
        changed[change.kind].add(change.ticket)
    live = _by_harm(tracker.tickets.in_states("open", "fixed"))
    bugs = [ticket for ticket in live if ticket.confidence != "opinion"]
    tonight = changed["filed"] | changed["regressed"]
    stuck = {attempt.ticket: attempt for attempt in tracker.attempts.waiting()}
    found = _by_harm(list(filter(_was_a_bug, tracker.tickets.named(tonight))))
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
            if ticket.waits_to_be_merged
        ],
        new=[ticket for ticket in bugs if ticket.id in changed["filed"] - changed["regressed"]],
        regressed=[ticket for ticket in bugs if ticket.id in changed["regressed"]],
        opinions=[ticket for ticket in live if ticket.confidence == "opinion" and ticket.state == "open"],
        older=[ticket for ticket in bugs if ticket.state == "open" and ticket.id not in tonight],
        closed=[ticket for ticket in closed if ticket.state == "closed"],
        found=[ticket for ticket in found if ticket.id not in changed["regressed"]],
        came_back=[ticket for ticket in found if ticket.id in changed["regressed"]],
        merged=[ticket for ticket in live if ticket.state == "fixed" and not ticket.waits_to_be_merged],
    )


def shown_attempt(ticket: Ticket, tracker: Tracker) -> Attempt | None:
    """The attempt that made the fix, or else the latest. A carried fix keeps its original's pictures."""
    attempts = tracker.attempts.of_ticket(ticket.id)
    made = [each for each in attempts if ticket.fix_commit and each.outcome in ("committed", "carried")]
    if not made:
        return attempts[-1] if attempts else None
    pictured = next((each for each in reversed(made) if each.before or each.after), made[-1])
    return made[-1].model_copy(update={"before": pictured.before, "after": pictured.after})


def _is_polish(ticket: Ticket) -> bool:
    is_apart = ticket.category in ("accessibility", "usability") and ticket.severity != "critical"
    return (is_apart or ticket.severity == "minor") and "regression" not in ticket.flags


def _was_a_bug(ticket: Ticket) -> bool:
    """False for an opinion, and for what the night itself withdrew or knew for a duplicate."""
    settled = [each for each in ticket.history if each.kind == ticket.state and not each.is_undone]
    is_void = ticket.state in ("dismissed", "duplicate") and all(each.actor != "person" for each in settled)
    return ticket.confidence != "opinion" and not is_void


def _by_harm(tickets: list[Ticket]) -> list[Ticket]:
    return sorted(tickets, key=lambda ticket: (ticket.finding.rank, ticket.id))
