"""Compares two commits for a while: the project's flows, the corpus, forms, a search, walks and checks."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from pathlib import Path
from random import Random
from typing import Literal

from qaloop.core.diffs import Comparison
from qaloop.core.errors import ActionError, AppError, BrowserError, CannotRun
from qaloop.core.events import Emit, Notice, Progress
from qaloop.core.flow import Flow
from qaloop.core.sequences import MOST_MOVES, KeptSequence, SequenceStep, Steps, steps_of
from qaloop.core.text import counted, one_line
from qaloop.diff.commits import Commits
from qaloop.diff.entries import Entry
from qaloop.diff.first_survey import survey
from qaloop.diff.judge import Judge
from qaloop.diff.links import PAGES_AT_A_TIME, Links
from qaloop.diff.mirror import Mirror, Pair
from qaloop.diff.moments import Moment
from qaloop.diff.reach import NEAR, ChangedCode, distance
from qaloop.diff.saving import keep_corpus, save_entries
from qaloop.diff.seeds import require_same_seed
from qaloop.diff.sides import Side, Sides, open_sides
from qaloop.engine.stage import Stage
from qaloop.proof.budget import TimeBudget
from qaloop.rules.rule import Rule
from qaloop.sandbox.workspace import Workspace
from qaloop.survey.project_flows import flows_of
from qaloop.survey.sequences.player import SequenceOver
from qaloop.survey.sequences.search import MOST_BREAKS, patience_for
from qaloop.tracker.tracker import Tracker

Work = Literal["confirm", "corpus", "links", "forms", "search", "walk", "data"]
SHARES: dict[Work, float] = {
    "confirm": 8,
    "corpus": 6,
    "links": 2,
    "forms": 12,
    "search": 4,
    "walk": 4,
    "data": 3,
}
DELAYS: dict[Work, float] = {"forms": 0.015, "search": 0.015, "data": 0.04}
"""The share of the time that each counts as having had. Their turns are long, so they wait for screens."""
LINKS_SHARE, CONTROLS_SHARE, CONTROLS_SHARE_AMONG_PAGES = 0.15, 0.2, 0.05
"""Of the time, where there is no corpus. An app of many pages shows most of itself by its links."""
OVERTIME_SHARE, LEAST_OVERTIME = 0.2, timedelta(seconds=30)
"""For confirming what was seen before the time ran out."""
FIRST_TURN, LONGER_EACH_TURN = 15, 8
"""Moves of the search. Its first turns are short, so that other work soon has one too."""
MOST_NEAR = 12
"""Sequences that go before all other work."""
LONG = 12
QUIET_MOVES = 60
"""A change counts as judged after this many moves near it have shown nothing new."""


class BrokeOff(CannotRun):
    """Both commits had started, and then the comparison could not go on."""


@dataclass(frozen=True)
class Options:
    length: timedelta
    folder: Path
    """For the flows and pictures. What it held is replaced."""
    stops_early: bool = False
    """As soon as the change is judged. Otherwise only once the search reaches nothing new."""
    seed: int | None = None
    rules: Sequence[Rule] = ()
    patience: timedelta | None = None
    """How long the search may reach nothing new. A fifth of the length, unless it is given."""
    flows: Sequence[tuple[Path, Flow]] = ()
    """Besides the project's own, each with where it is from."""
    keeps_corpus: bool = False
    on_entries: Callable[[Stage, list[Entry]], Awaitable[None]] | None = None
    """Is handed the head while it still runs, before the entries are saved."""


async def compare(workspace: Workspace, commits: Commits, options: Options, emit: Emit) -> Comparison:
    """Raises `CannotRun` if a commit does not build or start, or if their seeds differ."""
    tracker = Tracker(workspace.project)
    async with open_sides(workspace, commits, options.rules, Random(options.seed), emit) as sides:
        await require_same_seed(sides)
        await sides.start(sides.base)
        await sides.start(sides.head)
        try:
            comparison = await _Comparer(sides, options, tracker).run()
        except CannotRun as error:
            raise BrokeOff(f"The comparison broke off. {error}") from error
        if options.keeps_corpus:
            keep_corpus(tracker, sides.tracker.corpus.since(0)[0])
        return comparison


class _Comparer:
    def __init__(self, sides: Sides, options: Options, tracker: Tracker) -> None:
        self._sides, self._options, self._tracker = sides, options, tracker
        self._mirror = Mirror(sides)
        self._judge = Judge(sides, self._mirror)
        self._project = sides.head.stage.project
        self._code = ChangedCode(sides.commits, sides.head.stage.code, self._project.config.fix.tests)
        self._links = Links(sides.head)
        self._near: deque[Steps] = deque()
        self._far: deque[Steps] = deque()
        self._spent = {work: DELAYS.get(work, 0) * options.length.total_seconds() for work in SHARES}
        self._pictured: set[tuple[str, str]] = set()
        self._searches = self._breaks = 0
        self._breakdowns: set[str] = set()
        self._news: object = None
        self._quiet_moves = 0
        self._discoveries, self._idle_seconds = 0, 0.0

    async def run(self) -> Comparison:
        sides, judge, began = self._sides, self._judge, time.monotonic()
        sides.budget = TimeBudget(self._options.length)
        await self._play((SequenceStep(action=sides.base.stage.home),), is_timed=False)
        await self._run_flows()
        for side in (sides.head, sides.base) if self._options.rules else ():
            await self._lead(side, side.fuzzer.try_rules_on_the_first_page, sides.budget.is_left)
        await self._line_up_corpus()
        while sides.budget.is_left() and (work := self._next_work()):
            await self._do(work)
        overtime = TimeBudget(max(self._options.length * OVERTIME_SHARE, LEAST_OVERTIME))
        while judge.has_suspects and overtime.is_left():
            await self._do("confirm")
        await sides.head.stage.code.take()
        entries, seconds = judge.entries.in_order(), time.monotonic() - began
        reach = self._code.reach(with_unloaded=True)
        await self._note_breakdowns()
        if self._options.on_entries:
            await self._options.on_entries(sides.head.stage, entries)
        return Comparison(
            base=sides.base.name,
            head=sides.head.name,
            entries=save_entries(entries, self._options.folder),
            reach=reach,
            moves=judge.moves,
            walked=judge.walks.walked,
            seconds=seconds,
            doubts=judge.entries.doubts,
            breakdowns=tuple(sorted(self._breakdowns)),
            notes=(*judge.checks.notes, *self._shortfalls()),
        )

    async def _run_flows(self) -> None:
        flows = [*self._options.flows, *flows_of(self._project, self._sides.emit)]
        for done, (path, flow) in enumerate(flows):
            if done and not self._sides.budget.is_left():
                self._judge.checks.notes.append(
                    f"There was no time to run {counted(len(flows) - done, 'flow')}."
                )
                return
            self._sides.emit(Progress(doing=f"running {path} on both commits"))
            if steps := steps_of(flow):
                await self._play(steps, is_timed=False)
            await self._judge.checks.run_flow(path, flow)

    async def _line_up_corpus(self) -> None:
        sides, tracker = self._sides, self._tracker
        if not (kept := tracker.corpus.since(0)[0]):
            kept, tracker = await self._survey(), sides.tracker
        sides.base.player.patterns = sides.head.player.patterns = tracker.map.moves.places()
        gaps = {each.key: distance(each, sides.commits.changed_in_base) for each in kept}
        ends = {each.key: each.steps[each.last_page_at :] for each in kept}
        kept.sort(key=lambda each: (gaps[each.key], len(ends[each.key]) > LONG, -each.worth))
        near = [each for each in kept[:MOST_NEAR] if gaps[each.key] <= NEAR]
        # The steps on a sequence's last page are mostly enough, so the whole ones come last.
        self._near += (ends[each.key] for each in near)
        self._far += (ends[each.key] for each in kept[len(near) :])
        self._far += (each.steps for each in kept if each.last_page_at)

    async def _survey(self) -> list[KeptSequence]:
        self._sides.emit(Progress(doing="surveying, since there is no corpus"))
        left = timedelta(seconds=self._sides.budget.seconds_left)
        for_links = TimeBudget(left * LINKS_SHARE)
        while self._links.has_new_places and for_links.is_left():
            await self._do("confirm" if self._judge.has_suspects else "links")
        self._spent["links"] = 0
        share = CONTROLS_SHARE_AMONG_PAGES if self._links.opened > PAGES_AT_A_TIME else CONTROLS_SHARE
        return await survey(self._sides.base, TimeBudget(left * share))

    def _next_work(self) -> Work | None:
        judge = self._judge
        if self._options.stops_early and self._is_judged():
            return None
        if self._near:
            return "confirm" if judge.has_suspects else "corpus"
        options = self._options
        patience = patience_for(options.length) if options.patience is None else options.patience
        has_work: dict[Work, object] = {
            "confirm": judge.has_suspects,
            "corpus": self._far,
            "links": self._links.has_work,
            "forms": judge.form_trials.has_work,
            "search": self._idle_seconds < patience.total_seconds(),
            "walk": judge.walks.waiting,
            "data": judge.data_checks.has_work,
        }
        shares = dict(SHARES)
        # Where coverage sees the whole change, the search knows where to go.
        reach = self._code.reach()
        shares["search"] *= 6 if reach.total and not reach.unmeasured else 1
        shares["walk"] *= 2 if judge.walks.has_urgent else 1
        ready = [work for work in shares if has_work[work]]
        return min(ready, key=lambda work: self._spent[work] / shares[work], default=None)

    def _is_judged(self) -> bool:
        """Every changed line has run or shown its effect, and moves near it show nothing more."""
        judge, reach, changed = self._judge, self._code.reach(), self._sides.commits.changed
        if (news := (reach.reached, len(judge.entries))) != self._news:
            self._news, self._quiet_moves = news, 0
        is_one_edit = sum(map(len, changed.values())) <= 2 and not self._sides.commits.differing_keys
        is_covered = not (reach.missed or reach.unmeasured) or (is_one_edit and len(judge.entries) > 0)
        is_busy = self._near or judge.has_suspects or judge.walks.has_urgent
        # To run a line is not yet to show what it does wrong, so no finding needs more moves than one.
        quiet = QUIET_MOVES * (1 if len(judge.entries) else 4)
        return is_covered and not is_busy and self._quiet_moves >= quiet

    async def _do(self, work: Work) -> None:
        began, judge, moves = time.monotonic(), self._judge, self._judge.moves
        try:
            if work == "confirm":
                await judge.confirm_next()
            elif work == "walk":
                await judge.take(await judge.walks.walk_next())
            elif work == "data":
                await judge.data_checks.run_next()
            elif work == "links":
                await self._lead(
                    self._sides.head, self._links.open_some, self._sides.budget.is_left, self._links.split
                )
            elif work == "forms":
                await self._lead(self._sides.head, judge.form_trials.play_some, self._sides.budget.is_left)
            elif work == "corpus":
                await self._play((self._near or self._far).popleft())
            else:
                await self._search()
            self._breaks = 0
        except (ActionError, AppError, BrowserError) as error:
            self._breakdowns.add(one_line(str(error), 300))
            self._breaks += 1
            if self._breaks >= MOST_BREAKS:
                raise
            self._sides.emit(Notice(text=f"A sequence broke off. {one_line(str(error), 300)}"))
        await self._note_breakdowns()
        self._spent[work] += time.monotonic() - began
        if work not in ("links", "forms"):  # Those go everywhere, and not only near the change.
            self._quiet_moves += judge.moves - moves

    async def _note_breakdowns(self) -> None:
        """Before the next clean start, which would bring a dead server back without a word."""
        for side in (self._sides.base, self._sides.head):
            self._breakdowns |= await side.stage.breakdowns()

    async def _play(self, steps: Steps, is_timed: bool = True) -> None:
        base, budget = self._sides.base, self._sides.budget

        async def play() -> None:
            await base.player.start()
            await base.player.play(steps)

        await self._lead(base, play, lambda: budget.is_left() or not is_timed)

    async def _search(self) -> None:
        """The head leads most, since its code is measured. The base finds what can no longer be done."""
        sides, began = self._sides, time.monotonic()
        self._searches += 1

        side = sides.head if self._searches % 3 else sides.base
        turn = min(FIRST_TURN + LONGER_EACH_TURN * self._searches, MOST_MOVES)
        end = side.player.moves + turn

        def may_go_on() -> bool:
            return side.player.moves < end and sides.budget.is_left()

        async def search() -> None:
            for _ in range(turn):  # A sequence may end before its first move.
                if may_go_on() and not side.fuzzer.rules.has_news:
                    await side.fuzzer.run_sequence()

        await self._lead(side, search, may_go_on)
        discoveries = sides.head.context.corpus.discoveries
        self._idle_seconds = (
            0 if discoveries > self._discoveries else self._idle_seconds + time.monotonic() - began
        )
        self._discoveries = discoveries

    async def _lead(
        self,
        side: Side,
        work: Callable[[], Awaitable[None]],
        may_go_on: Callable[[], bool],
        split: Callable[[Pair], Iterable[Pair]] = lambda pair: [pair],
    ) -> None:
        async with self._mirror.led_by(side, self._wants_picture) as pairs:
            side.player.may_go_on = may_go_on
            try:
                with suppress(SequenceOver):
                    await work()
            finally:
                side.player.may_go_on = lambda: True
        for pair in chain.from_iterable(map(split, pairs)):
            await self._judge.take(pair)

    def _wants_picture(self, moment: Moment) -> bool:
        """Once for each screen, since a picture takes as long as two moves."""
        is_new = (moment.place, moment.structure) not in self._pictured
        self._pictured.add((moment.place, moment.structure))
        return is_new

    def _shortfalls(self) -> list[str]:
        notes, commits = [], self._sides.commits
        if commits.differing_keys:
            keys = ", ".join(f"app.{key}" for key in commits.differing_keys)
            notes.append(f"Each commit was run with its own {keys}.")
        if self._breakdowns:
            first = one_line(min(self._breakdowns), 300)
            notes.append(f"{counted(len(self._breakdowns), 'breakdown')} cut some moves short. {first}")
        if left := self._judge.unconfirmed():
            notes.append(
                f"{counted(left, 'more sequence')} showed a difference that there was no time to confirm."
            )
        return notes + (self._sides.head.stage.code.gaps() if self._sides.head.stage.code.is_on else [])
