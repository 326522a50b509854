"""Which round comes next. The choice depends on the ledger, the work and the time, and nothing else."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from qaloop.core.config import Config
from qaloop.core.durations import format_duration
from qaloop.core.nights import RoundKind
from qaloop.core.text import counted
from qaloop.scheduler.backing_off import BackOff
from qaloop.scheduler.fix_time import FixTime
from qaloop.scheduler.ledger import FIX_TRIES, MODEL_KINDS, Ledger
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.stopping import DEADLINE
from qaloop.scheduler.work import Work

LOOKING: tuple[RoundKind, ...] = ("survey", "explore")
SHORTEST_TURN = timedelta(minutes=3)
SHORTEST_ROUND = timedelta(seconds=10)


@dataclass(frozen=True)
class Choice:
    kind: RoundKind
    limit: timedelta
    budget_usd: float = 0.0
    ticket: int | None = None
    persona: str | None = None
    is_spare_time: bool = False


@dataclass(frozen=True)
class Wait:
    until: datetime
    reason: str


@dataclass(frozen=True)
class Done:
    """Nothing can begin, unless a running round changes that."""

    reason: str


@dataclass
class Chooser:
    plan: Plan
    config: Config
    obstacles: dict[RoundKind, str]
    ledger: Ledger
    fix_time: FixTime
    started: datetime
    ends: datetime

    def __post_init__(self) -> None:
        self.back_off = BackOff(self.ledger, self.ends - self.started)

    def choose(self, work: Work, at: datetime) -> Choice | Wait | Done:
        if trouble := self.back_off.hopeless():
            return Done(trouble)
        if self.ends - at < min(SHORTEST_ROUND, (self.ends - self.started) / 10):
            return Done(DEADLINE)
        wanted = self._opening(work)
        if wanted is None:
            wanted = self._in_order(work, at)
        waits = [self._wait_for(choice, at) for choice in wanted]
        if None in waits:
            return wanted[waits.index(None)]
        soonest = min(filter(None, waits), key=lambda wait: wait.until, default=None)
        return soonest if soonest and soonest.until < self.ends else Done(self._why_done(work, at, soonest))

    def _opening(self, work: Work) -> list[Choice] | None:
        """The recheck, then carrying earlier fixes over: the rest builds on both. None once they are done."""
        ledger, limit = self.ledger, self.config.night.round
        if not ledger.is_opened:
            if ledger.running:
                return []
            if work.has_tickets_to_recheck and self._may("recheck") and not ledger.is_rechecked:
                return [Choice("recheck", limit)]
            if work.has_fixes_to_carry and not ledger.is_carried:
                return [Choice("fix", limit)]
        return None

    def _in_order(self, work: Work, at: datetime) -> list[Choice]:
        """Every round that is worth running, the most wanted first."""
        ledger, night = self.ledger, self.config.night
        looking = sorted(filter(self._may, LOOKING), key=lambda kind: ledger.time_in(at, kind))
        looks = [self._look(kind) for kind in looking]
        fixes = [self._fix(ticket, at, bool(looks)) for ticket in self._takable(work)[:1]]
        if not self._may("fix") or ledger.running_of("fix") or self.ends - at < self._time_to_fix():
            fixes = []
        spare = []
        if (
            self._has_spare_work(work)
            and "survey" not in looking
            and not ledger.running_of("recheck", "survey")
        ):
            spare = [Choice("recheck", night.round, is_spare_time=True)]
        looked = ledger.time_in(at, *LOOKING)
        if looked < night.looking_share * (looked + ledger.time_in(at, "fix")):
            return looks + fixes + spare
        # Explorers never run out, so spare work gets one turn before them.
        return fixes + (looks + spare if ledger.had_spare_time else spare + looks)

    def _has_spare_work(self, work: Work) -> bool:
        is_left = self.ledger.is_recheck_cut or (work.has_tickets_to_date and not self.ledger.is_dated)
        return is_left and self._may("recheck")

    def _may(self, kind: RoundKind) -> bool:
        if kind in MODEL_KINDS and not self._budget() > 0:
            return False
        return self.plan.wants(kind) and kind not in self.ledger.over and not self._why_over(kind)

    def _why_over(self, kind: RoundKind) -> str | None:
        return self.obstacles.get(kind) or self.ledger.over.get(kind) or self.back_off.given_up(kind)

    def _budget(self) -> float:
        """Each model round that may run at once gets an equal part, so together they cannot overspend."""
        ledger, running = self.ledger, self.ledger.running_of(*MODEL_KINDS)
        places = (self.plan.jobs if ledger.is_budget_shared else 1) - running
        return ledger.budget_free / places if places > 0 else 0.0

    def _look(self, kind: RoundKind) -> Choice:
        limit = self.config.night.round
        if self.plan.jobs == 1 and any(self._may(other) for other in (*LOOKING, "fix") if other != kind):
            limit = min(limit, max((self.ends - self.started) / 3, SHORTEST_TURN))  # The others get theirs.
        if kind == "survey":
            return Choice(kind, limit)
        personas, turn = self.plan.personas, self.ledger.begun[kind]
        persona = personas[turn % len(personas)] if personas else None
        return Choice(kind, limit, self._budget(), None, persona)

    def _fix(self, ticket: int, at: datetime, is_looking_left: bool) -> Choice:
        """On a short night, one long fix must not take the time that is owed to looking."""
        limit, night = self.config.night.round, self.config.night
        if is_looking_left and self.plan.jobs == 1:
            owed = night.looking_share * (self.ends - self.started) - self.ledger.time_in(at, *LOOKING)
            left = self.ends - at
            limit = min(limit, max(left - owed, left * (1 - night.looking_share)))
        return Choice("fix", limit, self._budget(), ticket)

    def _time_to_fix(self) -> timedelta:
        return self.fix_time.needed(is_first=not self.ledger.begun["fix"])

    def _takable(self, work: Work) -> list[int]:
        """A ticket whose round broke off waits until the others have had their turn."""
        tries = self.ledger.tries
        return sorted((ticket for ticket in work.to_fix if tries[ticket] < FIX_TRIES), key=tries.__getitem__)

    def _wait_for(self, choice: Choice, at: datetime) -> Wait | None:
        rests = self.ledger.model_rests
        if choice.budget_usd and rests and rests.model_resumes and rests.model_resumes > at:
            return Wait(rests.model_resumes, rests.summary)
        if (until := self.back_off.next_try(choice.kind)) and until > at:
            failed = counted(len(self.ledger.failures[choice.kind]), f"{choice.kind} round")
            return Wait(until, f"{failed} failed in a row.")
        return None

    def _why_done(self, work: Work, at: datetime, too_late: Wait | None) -> str:
        kinds: list[RoundKind] = [kind for kind in get_args(RoundKind) if self.plan.wants(kind)]
        reasons = [*map(self._why_over, kinds), too_late.reason if too_late else None]
        if self.ledger.budget_left <= 0:
            reasons.append(f"The budget of ${self.config.model.budget_usd:.2f} is spent (model.budget_usd).")
        elif "fix" in kinds and not self._why_over("fix"):
            reasons.append(self._why_no_fix(work, at))
        if "recheck" in self.plan.only and not self.ledger.begun["recheck"]:
            reasons.append("There is no ticket to recheck.")
        return " ".join(["Nothing was left to do.", *dict.fromkeys(filter(None, reasons))])

    def _why_no_fix(self, work: Work, at: datetime) -> str | None:
        if self._takable(work):
            needed, left = format_duration(self._time_to_fix()), format_duration(self.ends - at)
            too_long = f"No fix was begun, since its builds and gate take {needed} and only {left} remained."
            return too_long if self.ends - at < self._time_to_fix() else None
        if len(self.ledger.fixed) >= self.config.fix.max_per_night:
            return "The night has made as many fixes as it may (fix.max_per_night)."
        if unfixed := self.ledger.tries.keys() - self.ledger.fixed:
            failures = self.ledger.failures["fix"]
            last = f" The last round failed: {failures[-1].summary}" if failures else ""
            return f"{counted(len(unfixed), 'ticket')} could not be fixed tonight.{last}"
        return "No ticket is waiting for a fix."
