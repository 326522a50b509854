"""Takes the runs of both commits, and works through what looks different in them."""

from collections import deque

from qaloop.core.events import Progress
from qaloop.diff.changes import Changes
from qaloop.diff.checks import Checks
from qaloop.diff.data_checks import DataChecks
from qaloop.diff.entries import Entries, Entry
from qaloop.diff.faults import Faults
from qaloop.diff.form_trials import FormTrials
from qaloop.diff.mirror import Mirror, Pair
from qaloop.diff.noise import Noise
from qaloop.diff.sides import Sides
from qaloop.diff.suspects import (
    Suspect,
    SuspectChange,
    SuspectFaults,
    SuspectObstacle,
    Suspects,
    obstacle_cause,
)
from qaloop.diff.tasks import Tasks
from qaloop.diff.walks import Walks
from qaloop.screens.spots import FIELDS, TOGGLES

MOST_WAITING = 60
"""Pairs. Each holds all its screens."""


class Judge:
    def __init__(self, sides: Sides, mirror: Mirror) -> None:
        noise, self.entries = Noise(), Entries()
        self._sides, self._suspects = sides, Suspects(noise, self.entries)
        self._changes = Changes(sides, mirror, noise, self.entries, self._suspects)
        self._faults = Faults(sides, mirror, noise, self.entries)
        self._tasks = Tasks(sides, mirror)
        self.checks = Checks(sides, self._faults, self.entries)
        self.walks = Walks(sides, mirror, self._faults, self._suspects)
        self.data_checks = DataChecks(sides, self._faults, self._suspects)
        self.form_trials = FormTrials(sides.head, self.data_checks.probe)
        self.moves = 0
        """Those that both commits made, and that were compared."""
        self._waiting: deque[Pair] = deque()
        self._tried: dict[Pair, set[object]] = {}
        self._dropped = 0
        self._has_dom = "dom" in sides.head.stage.driver.capabilities

    @property
    def has_suspects(self) -> bool:
        return bool(self._waiting)

    async def take(self, pair: Pair) -> None:
        """Faults are judged at once. Changes wait for their turn."""
        self.moves += sum(1 for _ in pair.together())
        for side, run in ((self._sides.base, pair.base), (self._sides.head, pair.head)):
            self._faults.note(side, [each for moment in run.moments for each in moment.faults])
        for steps, moment in self.walks.offer_screens(pair):
            self.data_checks.offer(steps, moment)
            if self._has_dom and any(line.role in FIELDS | TOGGLES for line in moment.lines):
                self.form_trials.screens.offer(steps, moment)
        self._tried[pair] = set()
        while suspect := self._next_in(pair, only_faults=True):
            await self._confirm(suspect, pair)
        await self.checks.judge_broken_rules()
        if self._next_in(pair) and len(self._waiting) < MOST_WAITING:
            self._waiting.append(pair)
        else:
            self._dropped += bool(self._next_in(pair))
            del self._tried[pair]

    async def confirm_next(self) -> None:
        pair = self._waiting[0]
        if suspect := self._next_in(pair):
            await self._confirm(suspect, pair)
        else:
            del self._tried[self._waiting.popleft()]

    def unconfirmed(self) -> int:
        """How many sequences still show something that no entry explains."""
        return self._dropped + sum(bool(self._next_in(pair)) for pair in self._waiting)

    def _next_in(self, pair: Pair, only_faults: bool = False) -> Suspect | None:
        for suspect in self._suspects.in_pair(pair):
            if _key(suspect) not in self._tried[pair] and not (
                only_faults and isinstance(suspect, SuspectChange)
            ):
                return suspect
        return None

    async def _confirm(self, suspect: Suspect, pair: Pair) -> None:
        self._tried[pair].add(_key(suspect))
        self._sides.emit(Progress(doing=f"confirming what differs on {suspect.moment.url}"))
        misses = self._suspects.misses
        match suspect:
            case SuspectFaults():
                if not await self._faults.confirm(suspect):
                    misses[suspect.findings[0].fingerprint] += 1
            case SuspectObstacle():
                if entry := await self._tasks.obstacle(suspect):
                    self.entries.add(entry)
                else:
                    misses[obstacle_cause(suspect.moment.actions[-1])] += 1
            case SuspectChange():
                entries, shown = await self._changes.confirm(suspect)
                if not (entries and shown):
                    self._suspects.note_miss(suspect)
                    return
                for change in entries:
                    await self._add_change(change, shown)

    async def _add_change(self, change: Entry, pair: Pair) -> None:
        if bug := await self._tasks.as_lost_entry(change, pair):
            self.entries.add(bug)
            return
        self.entries.add(change)
        for finding in self._suspects.unexplained(await self._tasks.dead_controls(pair), change.url):
            if bug := await self._faults.judge(self._sides.head, finding):
                self.entries.fold(change, bug)
                return
        if not change.spoils:
            self.walks.hurry(pair.head.moments[-1])


def _key(suspect: Suspect) -> object:
    match suspect:
        case SuspectFaults():
            return len(suspect.moment.steps), suspect.findings[0].fingerprint
        case SuspectChange():
            return len(suspect.moment.steps), frozenset(each.spot for each in suspect.differences)
    return len(suspect.moment.steps)
