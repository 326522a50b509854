"""The facts about a night that every format of report shows."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile
from typing import Literal

from qaloop.core.config import AppConfig
from qaloop.core.durations import format_duration
from qaloop.core.errors import UsageError
from qaloop.core.events import (
    AppReached,
    CommitsCompared,
    FindingDropped,
    NotChecked,
    Notice,
    RuleTried,
    SequencesRun,
)
from qaloop.core.nights import Night, Timeline
from qaloop.core.project import Project
from qaloop.core.text import counted, one_line
from qaloop.gate.merging import Merging, update_branches
from qaloop.reports.backlog import Backlog, backlog_after
from qaloop.reports.code_reach import CodeReach, code_reach_of
from qaloop.reports.cost import Cost, cost_of
from qaloop.reports.coverage import Coverage, coverage_of
from qaloop.rules.kept import KeptRules
from qaloop.rules.outgrown import each_rule_once
from qaloop.tracker.statistics import NightCounts
from qaloop.tracker.tracker import Tracker

NIGHTS_SHOWN = 14
MOST_CHANGES = 10


@dataclass(frozen=True)
class Summary:
    name: str
    app: AppConfig
    night: Night | None
    fix_runs: list[Night]
    """The runs of `qaloop fix` that followed it."""
    later_nights: int
    merging: Merging
    was_reached: bool
    backlog: Backlog
    notices: list[str]
    timeline: Timeline
    cost: Cost
    dropped: list[FindingDropped]
    not_checked: list[NotChecked]
    coverage: Coverage
    code: CodeReach
    past: list[NightCounts]
    sequences: list[SequencesRun]
    rules: list[RuleTried]
    compared: CommitsCompared | None
    """With the last night's commit."""
    kept_rules: list[str]
    """The names of those that models wrote, and that wait to be adopted."""
    unproved: list[str]
    """The titles of reports that wait for their proof."""

    @property
    def proved(self) -> int:
        return sum(each.confidence == "proved" for each in (*self.backlog.found, *self.backlog.came_back))

    @property
    def moves(self) -> int:
        return sum(each.moves for each in self.sequences)

    @property
    def depth(self) -> str:
        """What the survey's sequences did."""
        if not self.sequences:
            return "No sequence of moves was run."
        spent = format_duration(timedelta(seconds=round(sum(each.seconds for each in self.sequences))))
        kept = counted(self.sequences[-1].kept, "sequence")
        return f"Sequences made {counted(self.moves, 'move')} in {spent}, and the corpus holds {kept}."

    @property
    def unjudged(self) -> list[FindingDropped]:
        """Findings that no replay could prove or disprove, then or later in the night."""
        filed = [each.title for each in (*self.backlog.found, *self.backlog.came_back, *self.backlog.older)]
        latest = {each.title: each for each in self.dropped}.values()
        return [
            each
            for each in latest
            if each.is_unjudged and not any(title.startswith(each.title) for title in filed)
        ]

    @property
    def could_not_judge(self) -> bool:
        """Things looked wrong, and not one of them could be proved or disproved."""
        has_judged = (
            self.backlog.found or self.backlog.came_back or any(not each.is_unjudged for each in self.dropped)
        )
        return bool(self.unjudged) and not has_judged

    @property
    def has_looked(self) -> bool:
        """Only then does "no new bugs" mean anything."""
        if self.could_not_judge:
            return False
        rounds = self.night.rounds if self.night else ()
        has_explored = any(each.kind == "explore" and each.outcome == "done" for each in rounds)
        has_explored |= bool(self.compared and self.compared.comparison.exit_code != 3)
        return self.was_reached and bool(self.coverage.walked or has_explored)

    @property
    def tone(self) -> Literal["good", "warn", "bad"]:
        if not self.was_reached:
            return "bad" if self.night and self.night.state != "running" else "warn"
        has_news = self.backlog.unmerged or self._shortfall or self.unjudged
        return "good" if self.has_looked and not has_news else "warn"

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, (self._of_the_night, self._of_the_backlog)))

    @property
    def _of_the_backlog(self) -> str:
        """Said where the night's own count would leave a wrong idea of what is broken now."""
        backlog = self.backlog
        still_open, tonight = backlog.open_bugs, (*backlog.found, *backlog.came_back)
        if not still_open:
            return "None is open now." if tonight and not backlog.unmerged else ""
        critical = sum(each.severity == "critical" for each in still_open)
        if not (critical or backlog.older or any(each.state not in ("open", "fixed") for each in tonight)):
            return ""
        if len(still_open) == 1:
            return f"1 {'critical ' * critical}bug is open."
        return f"{len(still_open)} bugs are open" + (f", {critical} of them critical." if critical else ".")

    @property
    def since(self) -> list[str]:
        """What has run after the night, in sentences."""
        told = []
        for run in self.fix_runs:
            last = next((each for each in reversed(run.rounds) if each.ticket), None)
            command = f"qaloop fix {last.ticket}" if last else "qaloop fix"
            result = (last and last.summary) or run.reason or f"It is {run.state}."
            told.append(f"{command} ran at {run.started.astimezone():%a %H:%M}: {one_line(result, 300)}")
        if self.later_nights:
            told.append(f"{counted(self.later_nights, 'night')} ran since. Tickets are as they are now.")
        return told

    @property
    def _of_the_night(self) -> str:
        if not (night := self.night):
            return "No night has run here yet."
        is_running = night.state == "running"
        if not self.was_reached:
            if is_running:
                return "The night is running, and has not reached the app yet."
            return f"Nothing was tested: {'no round reached the app' if night.rounds else 'no round ran'}."
        *first, last = self._results(night)
        results = f"{', '.join(first)}, and {last}" if first else last
        opening = "So far, the night" if is_running else "The night"
        joint = "and" if self.could_not_judge else "but"
        sentence = f"{opening} {results}" + (f", {joint} {self._shortfall}." if self._shortfall else ".")
        if not (unjudged := self.unjudged):
            return sentence
        [(reason, _)] = Counter(each.reason for each in unjudged).most_common(1)
        why = one_line(reason.removeprefix("It could not be judged. "), 300)
        if self.could_not_judge:
            return f"{sentence} {why}"
        return f"{sentence} It could not judge {counted(len(unjudged), 'more finding')}."

    def _results(self, night: Night) -> list[str]:
        backlog = self.backlog
        counts = ((len(backlog.found), "new bug"), (len(backlog.came_back), "regression"))
        found = " and ".join(counted(*each) for each in counts if each[0])
        where = f" on {counted(self.coverage.walked, 'screen')}" if self.coverage.walked else ""
        fixed = sum(each.outcome == "committed" for each in night.rounds)
        results = [
            f"found {found or 'no new bugs'}{where}" if found or self.has_looked else "walked no screen"
        ]
        if self.could_not_judge:
            results = [f"could not judge what it found{where}"]
        results += [f"fixed {counted(fixed, 'ticket')}"] if fixed else []
        return results + ([f"closed {counted(len(backlog.closed), 'ticket')}"] if backlog.closed else [])

    @property
    def _shortfall(self) -> str:
        if not (night := self.night) or night.state == "running":
            return ""
        if night.state != "finished":
            return "it failed" if night.state == "failed" else f"it was {night.state}"
        if lost := sum(each.outcome in ("failed", "stalled") for each in night.rounds):
            return f"{lost} of its {counted(len(night.rounds), 'round')} broke down"
        surveys = {each.outcome for each in night.rounds if each.kind == "survey"}
        return "its survey did not finish" if surveys and "done" not in surveys else ""


def reported_night(tracker: Tracker, number: int | None = None) -> Night | None:
    """The one with that number, or else the last. A run of `qaloop fix` is told in the report before it."""
    numbers = tracker.nights.numbers()
    if number is not None and number not in numbers:
        known = f"The last is night {numbers[-1]}." if numbers else "No night has run here yet."
        raise UsageError(f"There is no night {number}. {known}")
    whole = sorted(set(numbers) - tracker.nights.single_fixes()) or numbers
    return tracker.nights.get(number or whole[-1]) if numbers else None


def summarise(project: Project, tracker: Tracker, night: Night | None) -> Summary:
    """The tickets are as they are now, and so are the branches: both are first brought in step."""
    number, merging = night.id if night else 0, update_branches(project, tracker)
    single = tracker.nights.single_fixes()
    later = [each for each in tracker.nights.numbers() if each > number]
    fix_runs = [tracker.nights.get(each) for each in takewhile(single.__contains__, later)]
    return Summary(
        name=project.root.name,
        app=project.config.app,
        night=night,
        fix_runs=fix_runs,
        later_nights=len(set(later) - single),
        merging=merging,
        was_reached=bool(tracker.nights.events(number, AppReached)),
        backlog=backlog_after(number, tracker),
        notices=list(dict.fromkeys(each.text for each in tracker.nights.events(number, Notice))),
        timeline=tracker.nights.timeline(number) if night else Timeline(spans=()),
        cost=cost_of([number, *(each.id for each in fix_runs)], tracker),
        dropped=tracker.nights.events(number, FindingDropped),
        not_checked=list({str(each): each for each in tracker.nights.events(number, NotChecked)}.values()),
        coverage=coverage_of(number, tracker),
        code=code_reach_of(number, tracker),
        sequences=tracker.nights.events(number, SequencesRun),
        rules=each_rule_once(tracker.nights.events(number, RuleTried)),
        kept_rules=[rule.name for rule in KeptRules(project, tracker).active()],
        unproved=[each.finding.title for each in tracker.unproved.all()],
        compared=next(iter(tracker.nights.events(number, CommitsCompared)), None),
        past=[
            each
            for each in tracker.statistics.by_night()
            if each.night <= number and each.night not in single
        ][-NIGHTS_SHOWN:],
    )
