"""Which round comes next."""

from collections import Counter
from dataclasses import dataclass

from qaloop.core.conditions import DESKTOP, STANDARD, Condition
from qaloop.core.events import RoundEnded
from qaloop.core.findings import SEVERITIES
from qaloop.core.nights import RoundKind
from qaloop.core.tickets import Ticket
from qaloop.scheduler.plan import Plan

FAILURES_IN_A_ROW = 2
"""One failure may be bad luck. After this many, the kind of round is given up for the night."""


@dataclass(frozen=True)
class Choice:
    kind: RoundKind
    ticket: int | None = None
    persona: str = "novice"
    condition: Condition = DESKTOP


class Chooser:
    def __init__(self, plan: Plan, impossible: set[RoundKind]) -> None:
        self._plan = plan
        self._over = set(impossible)
        self._tried: set[int] = set()
        self._failures: Counter[RoundKind] = Counter()
        self._explored = 0

    def choose(self, open_tickets: list[Ticket]) -> Choice | None:
        """None once nothing is left to do."""
        if self._may("fix") and (ticket := self._ticket_to_take(open_tickets)):
            self._tried.add(ticket.id)
            return Choice("fix", ticket.id)
        if self._may("survey"):
            return Choice("survey")
        if self._may("explore"):
            personas, turn = self._plan.personas or ("novice",), self._explored
            self._explored += 1
            return Choice("explore", None, personas[turn % len(personas)], STANDARD[turn % len(STANDARD)])
        return None

    def learn(self, kind: RoundKind, ended: RoundEnded) -> None:
        self._failures[kind] = self._failures[kind] + 1 if ended.outcome in ("failed", "stalled") else 0
        if ended.is_final or self._failures[kind] >= FAILURES_IN_A_ROW:
            self._over.add(kind)

    def _may(self, kind: RoundKind) -> bool:
        return self._plan.wants(kind) and kind not in self._over

    def _ticket_to_take(self, open_tickets: list[Ticket]) -> Ticket | None:
        asked = self._plan.ticket
        takable = (
            ticket
            for ticket in open_tickets
            if ticket.id not in self._tried
            and (ticket.id == asked if asked else ticket.confidence == "proved")
        )
        return min(takable, key=lambda ticket: SEVERITIES.index(ticket.finding.severity), default=None)
