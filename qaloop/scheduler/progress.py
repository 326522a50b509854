"""What a night has done so far. It is built from events alone, so a resumed night can rebuild it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from qaloop.core import events
from qaloop.core.events import Event, RoundEnded
from qaloop.core.nights import RoundKind

MODEL_KINDS: tuple[RoundKind, ...] = ("explore", "fix")
FIX_TRIES = 2
"""For a ticket whose round broke off. One that the harness refused is not tried again tonight."""
DIFF_TRIES = 2
"""A comparison keeps nothing until it ends, and the next night compares other commits."""
SHORT_RECHECK = timedelta(minutes=1)
PROGRESS_EVENTS = (
    *(events.RoundStarted, events.RoundEnded, events.AppReached, events.ModelReplied, events.Notice),
    *(events.ScreenWalked, events.SequencesRun, events.TicketFiled, events.FixCommitted, events.Slept),
)


@dataclass
class RunningRound:
    began: events.RoundStarted
    has_whole_budget: bool
    spent: float = 0.0
    slept: timedelta = field(default_factory=timedelta)
    made_progress: bool = False

    def duration(self, at: datetime) -> timedelta:
        return at - self.began.at - self.slept


class NightProgress:
    def __init__(self, budget_usd: float) -> None:
        self.budget_left = budget_usd
        self.is_budget_shared = True
        """False once a share proved too small: what is left then goes to one round at a time."""
        self.running: dict[int, RunningRound] = {}
        self.begun: Counter[RoundKind] = Counter()
        self.failures: defaultdict[RoundKind, list[RoundEnded]] = defaultdict(list)
        """For each kind, the latest rounds that failed in a row."""
        self.over: dict[RoundKind, str] = {}
        """The kinds that can get no further tonight, each with its reason."""
        self.model_pause: RoundEnded | None = None
        self.tries: Counter[int] = Counter()
        self.fixed: set[int] = set()
        self.is_past_opening = False
        """Whether the opening recheck and the carrying over of fixes are behind it."""
        self.is_rechecked = self.is_recheck_cut = self.is_compared = self.is_carried = False
        self.had_spare_time = self.is_dated = False
        self.was_reached = self.is_mapped = False
        self.idle_seconds = 0.0
        """How long the survey's sequences have reached nothing new."""
        self.notices_shown: set[str] = set()
        self._time_spent: defaultdict[RoundKind, timedelta] = defaultdict(timedelta)

    @property
    def budget_free(self) -> float:
        """What is neither spent nor promised to a running round."""
        promised = (max(0.0, each.began.budget_usd - each.spent) for each in self.running.values())
        return self.budget_left - sum(promised)

    def running_of(self, *kinds: RoundKind) -> int:
        return sum(each.began.kind in kinds for each in self.running.values())

    def time_in(self, at: datetime, *kinds: RoundKind) -> timedelta:
        under_way = (each.duration(at) for each in self.running.values() if each.began.kind in kinds)
        return sum((*(self._time_spent[kind] for kind in kinds), *under_way), timedelta())

    def on_event(self, number: int | None, event: Event) -> None:
        running = self.running.get(number or 0)
        match event:
            case events.RoundStarted():
                self.begun[event.kind] += 1
                self.is_past_opening |= event.kind in ("survey", "explore") or bool(event.ticket)
                self.running[event.number] = RunningRound(event, event.budget_usd >= self.budget_left)
            case events.RoundEnded() if running:
                del self.running[running.began.number]
                # Carrying fixes over does not count as time spent on fixing.
                if running.began.kind != "fix" or running.began.ticket:
                    self._time_spent[running.began.kind] += running.duration(event.at)
                self._on_round_ended(running, event)
            case events.ModelReplied() if running:
                self.budget_left -= event.cost_usd
                running.spent += event.cost_usd
            case events.ScreenWalked() | events.TicketFiled() if running:
                running.made_progress = True
                self.is_dated &= isinstance(event, events.ScreenWalked)
                # A ticket from a sequence is dated at the next chance, since sequences may last all night.
                if isinstance(event, events.TicketFiled) and running.began.kind == "survey":
                    self.had_spare_time = False
            case events.SequencesRun() if running:
                running.made_progress, self.idle_seconds = True, event.idle_seconds
            case events.FixCommitted() if running and running.began.ticket:
                self.fixed.add(event.ticket)
            case events.AppReached():
                self.was_reached = True
            case events.Notice():
                self.notices_shown.add(event.text)
            case events.Slept():
                for each in self.running.values():
                    each.slept += timedelta(seconds=event.seconds)

    def _on_round_ended(self, running: RunningRound, ended: RoundEnded) -> None:
        kind, ticket = running.began.kind, running.began.ticket
        # A survey that gets nowhere in a whole round would otherwise do so all night.
        is_stuck = kind == "survey" and ended.outcome == "cut" and not running.made_progress
        has_failed = ended.outcome in ("failed", "stalled") or is_stuck
        if running.made_progress or not has_failed:
            self.failures[kind].clear()
        if has_failed:
            self.failures[kind].append(ended)
        is_settled = not has_failed or len(self.failures[kind]) >= FIX_TRIES
        self.is_mapped |= kind == "survey" and ended.outcome == "done"
        self.is_compared |= kind == "diff" and (ended.outcome == "done" or self.begun[kind] >= DIFF_TRIES)
        if kind == "recheck":
            self._on_recheck_ended(running, ended, is_settled)
        elif kind == "fix" and not ticket:
            self.is_carried = ended.outcome == "done" or (has_failed and is_settled)
            if ended.is_final and ended.outcome != "done":
                self.over[kind] = ended.summary
        elif ended.is_out_of_budget and not running.has_whole_budget:
            self.is_budget_shared = False
        elif ended.is_out_of_budget or ended.cause == "model":
            self.over |= dict.fromkeys(MODEL_KINDS, ended.summary)
        elif ended.model_resumes:
            self.model_pause = ended
        elif ended.is_final or (ended.cause == "config" and not ticket):
            self.over[kind] = ended.summary
        elif ticket:
            self.tries[ticket] += FIX_TRIES if ended.outcome in ("committed", "refused", "done") else 1

    def _on_recheck_ended(self, running: RunningRound, ended: RoundEnded, is_settled: bool) -> None:
        is_over = ended.outcome == "done"
        if self.is_rechecked or self.is_past_opening:
            # One that leaves its spare time unused has found nothing that fits, and so would the next.
            is_over |= ended.outcome == "cut" and running.duration(ended.at) < SHORT_RECHECK
            self.had_spare_time, self.is_dated = True, is_over
        self.is_rechecked |= is_settled
        self.is_recheck_cut = not is_over
