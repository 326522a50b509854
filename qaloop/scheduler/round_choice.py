"""Which round comes next. It depends only on the night's progress, the pending work and the time."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from qaloop.core.config import Config
from qaloop.core.durations import format_duration
from qaloop.core.events import CommandEnded
from qaloop.core.nights import RoundKind
from qaloop.core.text import counted
from qaloop.scheduler.pending_work import PendingWork
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.progress import FIX_TRIES, MODEL_KINDS, NightProgress

FAILURES_IN_A_ROW = 5
"""After this many, the kind of round is given up for the night."""
TRIES_TO_REACH = 2
"""An app or a browser that has not started once tonight gets a second try, since a port may be taken."""
FIRST_PAUSE = (timedelta(seconds=1), timedelta(minutes=2))
"""The least and the most that it may be."""

RUNS_PER_FIX = {"build": 1, "seed": 1, "test": 2, "gate": 1}
"""The least that one fix needs of each: the test runs on the old code and on the new."""
SAMPLES_KEPT = 3

SEARCHING_KINDS: tuple[RoundKind, ...] = ("survey", "explore")
SHORTEST_TURN = timedelta(minutes=3)
SHORTEST_ROUND = timedelta(seconds=10)


class BackOff:
    """Pauses a kind of round that keeps failing, for longer each time, and at last gives it up."""

    def __init__(self, progress: NightProgress, length: timedelta) -> None:
        self._progress = progress
        # A whole night can wait out a quarter of an hour's trouble; a short one should not try to.
        self.first_pause = min(max(length / 200, FIRST_PAUSE[0]), FIRST_PAUSE[1])

    def next_try(self, kind: RoundKind) -> datetime | None:
        """When that kind may run again. The first failure costs no pause; then the pause doubles."""
        failures = self._progress.failures[kind]
        if len(failures) < 2:
            return None
        return failures[-1].at + self.first_pause * (1 << (min(len(failures), FAILURES_IN_A_ROW) - 2))

    def why_given_up(self, kind: RoundKind) -> str | None:
        """None while that kind may still run. Fixes always may: each ticket has its own tries."""
        failures = self._progress.failures[kind]
        if kind == "fix" or len(failures) < FAILURES_IN_A_ROW:
            return None
        return f"{len(failures)} {kind} rounds failed in a row, so no more were tried: {failures[-1].summary}"

    def why_app_is_unreachable(self) -> str | None:
        """The last failure, if the app or browser has never started and the tries are used up."""
        if self._progress.was_reached:
            return None
        failures = [each for of_kind in self._progress.failures.values() for each in of_kind]
        blocked = sorted((each for each in failures if each.cause in ("app", "browser")), key=lambda e: e.at)
        return blocked[-1].summary if len(blocked) >= TRIES_TO_REACH else None


class FixDuration:
    """Estimates how long it takes to judge a fix, from the latest builds, tests and gates."""

    def __init__(self, earlier: Iterable[CommandEnded] = ()) -> None:
        self._seconds: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=SAMPLES_KEPT))
        for command in earlier:
            self.on_event(command)

    def on_event(self, command: CommandEnded) -> None:
        if (
            command.purpose in RUNS_PER_FIX and command.exit_code is not None
        ):  # One that hung measures nothing.
            self._seconds[command.purpose].append(command.seconds)

    def needed(self, is_first: bool) -> timedelta:
        """A night's first fix also runs the gate on the old code."""
        runs = RUNS_PER_FIX | {"gate": 2} if is_first else RUNS_PER_FIX
        return timedelta(seconds=sum(runs[purpose] * max(seen) for purpose, seen in self._seconds.items()))


@dataclass(frozen=True)
class NextRound:
    kind: RoundKind
    limit: timedelta
    budget_usd: float = 0.0
    ticket: int | None = None
    persona: str | None = None
    is_spare_time: bool = False
    is_mapped: bool = False
    idle_seconds: float = 0


@dataclass(frozen=True)
class Wait:
    until: datetime
    reason: str


@dataclass(frozen=True)
class Done:
    """No round can begin, unless a running round changes that."""

    reason: str
    is_deadline: bool = False


DEADLINE = Done("The deadline came.", is_deadline=True)


@dataclass
class RoundChooser:
    plan: Plan
    config: Config
    unavailable: dict[RoundKind, str]
    progress: NightProgress
    fix_duration: FixDuration
    started: datetime
    ends: datetime

    def __post_init__(self) -> None:
        self.back_off = BackOff(self.progress, self.ends - self.started)

    def choose(self, work: PendingWork, at: datetime) -> NextRound | Wait | Done:
        if trouble := self.back_off.why_app_is_unreachable():
            return Done(trouble)
        if self.ends - at < min(SHORTEST_ROUND, (self.ends - self.started) / 10):
            return DEADLINE
        wanted = self._opening_rounds(work)
        if wanted is None:
            wanted = self._candidates(work, at)
        waits = [self._wait_for(choice, at) for choice in wanted]
        if None in waits:
            return wanted[waits.index(None)]
        soonest = min(filter(None, waits), key=lambda wait: wait.until, default=None)
        return soonest if soonest and soonest.until < self.ends else Done(self._why_done(work, at, soonest))

    def _opening_rounds(self, work: PendingWork) -> list[NextRound] | None:
        """The recheck, the diff, then carrying earlier fixes over. Others wait for them; None once done."""
        progress, limit = self.progress, self.config.night.round
        if not progress.is_past_opening:
            if progress.running:
                return []
            if work.has_tickets_to_recheck and self._may("recheck") and not progress.is_rechecked:
                return [NextRound("recheck", limit)]
            if work.has_new_commit and self._may("diff") and not progress.is_compared:
                return [NextRound("diff", limit)]
            if work.has_fixes_to_carry and not progress.is_carried:
                return [NextRound("fix", limit)]
        return None

    def _candidates(self, work: PendingWork, at: datetime) -> list[NextRound]:
        """Every round that is worth running, the most wanted first."""
        progress, night = self.progress, self.config.night
        kinds = sorted(filter(self._may, SEARCHING_KINDS), key=lambda kind: progress.time_in(at, kind))
        searches = [self._search_round(kind) for kind in kinds]
        fixes = [self._fix_round(ticket, at, bool(searches)) for ticket in self._fixable_tickets(work)[:1]]
        if not self._may("fix") or progress.running_of("fix") or self.ends - at < self._time_to_fix():
            fixes = []
        spare = []
        is_mapping = not progress.is_mapped and ("survey" in kinds or progress.running_of("survey"))
        if self._has_spare_work(work) and not (is_mapping or progress.running_of("recheck")):
            spare = [NextRound("recheck", night.round, is_spare_time=True)]
        searched = progress.time_in(at, *SEARCHING_KINDS)
        if searched < night.looking_share * (searched + progress.time_in(at, "fix")):
            return searches + fixes + spare
        # Explorers and sequences never run out, so spare work gets one turn before them.
        return fixes + (searches + spare if progress.had_spare_time else spare + searches)

    def _has_spare_work(self, work: PendingWork) -> bool:
        is_left = self.progress.is_recheck_cut or (work.has_tickets_to_date and not self.progress.is_dated)
        return is_left and self._may("recheck")

    def _may(self, kind: RoundKind) -> bool:
        if kind in MODEL_KINDS and not self._budget() > 0:
            return False
        return self.plan.wants(kind) and kind not in self.progress.over and not self._why_stopped(kind)

    def _why_stopped(self, kind: RoundKind) -> str | None:
        return self.unavailable.get(kind) or self.progress.over.get(kind) or self.back_off.why_given_up(kind)

    def _budget(self) -> float:
        """The next model round's budget: an equal share, so that parallel rounds cannot overspend."""
        progress, running = self.progress, self.progress.running_of(*MODEL_KINDS)
        places = (self.plan.jobs if progress.is_budget_shared else 1) - running
        return progress.budget_free / places if places > 0 else 0.0

    def _search_round(self, kind: RoundKind) -> NextRound:
        limit = self.config.night.round
        if self.plan.jobs == 1 and any(
            self._may(other) for other in (*SEARCHING_KINDS, "fix") if other != kind
        ):
            limit = min(limit, max((self.ends - self.started) / 3, SHORTEST_TURN))  # The others get theirs.
        if kind == "survey":
            return NextRound(
                kind, limit, is_mapped=self.progress.is_mapped, idle_seconds=self.progress.idle_seconds
            )
        personas, turn = self.plan.personas, self.progress.begun[kind]
        persona = personas[turn % len(personas)] if personas else None
        return NextRound(kind, limit, self._budget(), None, persona)

    def _fix_round(self, ticket: int, at: datetime, has_searches_left: bool) -> NextRound:
        """Limited so that one long fix does not take a short night's `looking_share`."""
        limit, night = self.config.night.round, self.config.night
        if has_searches_left and self.plan.jobs == 1:
            owed = night.looking_share * (self.ends - self.started) - self.progress.time_in(
                at, *SEARCHING_KINDS
            )
            left = self.ends - at
            limit = min(limit, max(left - owed, left * (1 - night.looking_share)))
        return NextRound("fix", limit, self._budget(), ticket)

    def _time_to_fix(self) -> timedelta:
        return self.fix_duration.needed(is_first=not self.progress.begun["fix"])

    def _fixable_tickets(self, work: PendingWork) -> list[int]:
        """A ticket whose round broke off waits until the others have had their turn."""
        tries = self.progress.tries
        return sorted((ticket for ticket in work.to_fix if tries[ticket] < FIX_TRIES), key=tries.__getitem__)

    def _wait_for(self, choice: NextRound, at: datetime) -> Wait | None:
        pause = self.progress.model_pause
        if choice.budget_usd and pause and pause.model_resumes and pause.model_resumes > at:
            return Wait(pause.model_resumes, pause.summary)
        if (until := self.back_off.next_try(choice.kind)) and until > at:
            failed = counted(len(self.progress.failures[choice.kind]), f"{choice.kind} round")
            return Wait(until, f"{failed} failed in a row.")
        return None

    def _why_done(self, work: PendingWork, at: datetime, too_late: Wait | None) -> str:
        kinds: list[RoundKind] = [kind for kind in get_args(RoundKind) if self.plan.wants(kind)]
        reasons = [*map(self._why_stopped, kinds), too_late.reason if too_late else None]
        if self.progress.budget_left <= 0:
            reasons.append(f"The budget of ${self.config.model.budget_usd:.2f} is spent (model.budget_usd).")
        elif "fix" in kinds and not self._why_stopped("fix"):
            reasons.append(self._why_no_fix(work, at))
        if "recheck" in self.plan.only and not self.progress.begun["recheck"]:
            reasons.append("There is no ticket to recheck.")
        if "diff" in self.plan.only and not self.progress.begun["diff"]:
            reasons.append("There is no earlier night's commit that this one can be compared with.")
        return " ".join(["Nothing was left to do.", *dict.fromkeys(filter(None, reasons))])

    def _why_no_fix(self, work: PendingWork, at: datetime) -> str | None:
        if self._fixable_tickets(work):
            needed, left = format_duration(self._time_to_fix()), format_duration(self.ends - at)
            too_long = f"No fix was begun, since its builds and gate take {needed} and only {left} remained."
            return too_long if self.ends - at < self._time_to_fix() else None
        if len(self.progress.fixed) >= self.config.fix.max_per_night:
            return "The night has made as many fixes as it may (fix.max_per_night)."
        if unfixed := self.progress.tries.keys() - self.progress.fixed:
            failures = self.progress.failures["fix"]
            last = f" The last round failed: {failures[-1].summary}" if failures else ""
            return f"{counted(len(unfixed), 'ticket')} could not be fixed tonight.{last}"
        return "No ticket is waiting for a fix."
