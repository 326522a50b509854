"""Runs the slow walkers on a screen of both commits: at every size and theme, and with the keyboard."""

import asyncio
from collections import defaultdict, deque
from contextlib import suppress

from qaloop.core.conditions import PHONE
from qaloop.core.errors import ActionError, AppError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.sequences import SequenceStep, Steps
from qaloop.core.steps import As, ChangeCondition, Goto
from qaloop.diff.faults import Faults
from qaloop.diff.mirror import Mirror, Pair
from qaloop.diff.moments import Moment
from qaloop.diff.sides import Side, Sides
from qaloop.diff.suspects import Suspects, kind_of, only_among
from qaloop.engine.walker_runner import reach, walk_screen
from qaloop.survey.walks import DEAD
from qaloop.walkers.contracts.walker import NAME as CONTRACT

LEFT_OUT = (DEAD, CONTRACT)
"""These use every control, which sequences do anyway."""
LONGEST_ROUTE = 6
TURNS_TO_A_WALK = 4
"""New screens may keep coming, so walks do not wait until each has been seen on a phone."""
URGENT, NEW_PLACE, NEW_STRUCTURE, FAMILIAR = range(4)
OTHER_CONDITIONS = (
    (ChangeCondition(viewport=(PHONE.width, PHONE.height)), "sizes"),
    (ChangeCondition(theme="dark"), "themes"),
)


class Walks:
    def __init__(self, sides: Sides, mirror: Mirror, faults: Faults, suspects: Suspects) -> None:
        self.walked = self._turns = 0
        self._sides, self._mirror, self._faults, self._suspects = sides, mirror, faults, suspects
        self._waiting: dict[Steps, tuple[int, int]] = {}
        """The head's steps to each screen, with its rank."""
        self._unseen: deque[Steps] = deque()
        """Those that have not been compared on a phone and in the dark, which is far quicker than a walk."""
        self._offered: set[object] = set()
        self._done: dict[Side, set[str]] = defaultdict(set)

    @property
    def waiting(self) -> int:
        return len(self._waiting) + len(self._unseen)

    @property
    def has_urgent(self) -> bool:
        return any(rank == URGENT for rank, _ in self._waiting.values())

    def offer_screens(self, pair: Pair) -> list[tuple[Steps, Moment]]:
        """Gives the head's steps to those that are new, and what it showed there."""
        new = []
        for moment in pair.head.moments:
            is_copy = (moment.place, moment.structure) in self._offered
            if moment.lines and not (moment.status or is_copy or "://" in moment.url):
                news = (moment.place not in self._offered, moment.structure not in self._offered)
                rank = NEW_PLACE if all(news) else NEW_STRUCTURE if any(news) else FAMILIAR
                if steps := _route_to(moment, is_new_place=news[0]):
                    self._offered |= {(moment.place, moment.structure), moment.place, moment.structure}
                    self._unseen.extend([steps] if rank != FAMILIAR else [])
                    new.append((steps, moment))
                    fields = sum(line.is_control and line.role != "link" for line in moment.lines)
                    self._waiting.setdefault(steps, (rank, len(steps) * 100 - min(fields, 99)))
        return new

    def hurry(self, moment: Moment) -> None:
        """For one of the head's on which something has changed."""
        steps = tuple(each for each in moment.steps if not isinstance(each.action, ChangeCondition))
        if moment.lines and not moment.status and steps not in self._offered:
            self._offered.add(steps)
            self._waiting[steps] = URGENT, len(steps)

    async def walk_next(self) -> Pair:
        """Gives the screen as each commit shows it on a phone and in the dark, which sequences do not."""
        self._turns += 1
        is_due = bool(self._waiting) and self._turns % TURNS_TO_A_WALK == 0
        sides, walks = self._sides, self.has_urgent or is_due or not self._unseen
        screen = min(self._waiting, key=self._waiting.__getitem__) if walks else self._unseen.popleft()
        if walks:
            del self._waiting[screen]
        can = sides.head.stage.driver.capabilities
        changes = (SequenceStep(action=change) for change, need in OTHER_CONDITIONS if need in can)
        pair = await self._mirror.play(sides.head, (*screen, *changes), pictures=True)
        old_route, new_route = map(_flow_of, (pair.base.moments, pair.head.moments))
        if not (walks and pair.head.moments and (pair.is_whole or self.walked)):
            return pair
        with suppress(TimeoutError):
            async with asyncio.timeout(max(sides.budget.seconds_left, 0)):
                old, new = await asyncio.gather(
                    self._walk(sides.base, old_route if pair.is_whole else None),
                    self._walk(sides.head, new_route),
                )
            if new is not None:
                self.walked += 1
                await self._judge(sides.head, only_among(new, old or []), is_comparable=old is not None)
                await self._judge(sides.base, only_among(old or [], new), is_comparable=True)
        return pair

    async def _walk(self, side: Side, route: Flow | None) -> list[Finding] | None:
        """None where that commit has no such screen."""
        with suppress(ActionError, AppError):
            if route and await reach(side.stage, route) and not side.stage.error_page:
                findings = await walk_screen(side.stage, route, True, LEFT_OUT, self._done[side])
                self._faults.note(side, findings)
                return findings
        return None

    async def _judge(self, side: Side, findings: list[Finding], is_comparable: bool) -> None:
        by_kind = defaultdict(list)
        for finding in findings:
            # On a screen that is new, a fault of a kind that the base has may be in a part that both share.
            if is_comparable or not self._faults.has_shown(self._sides.base, finding):
                by_kind[kind_of(finding)].append(finding)
        for alike in by_kind.values():
            unknown = self._suspects.unexplained(alike, alike[0].url)
            if len(unknown) == len(alike) and not await self._faults.judge(side, unknown[0], unknown[1:]):
                self._suspects.misses.update(each.fingerprint for each in unknown)


def _route_to(moment: Moment, is_new_place: bool) -> Steps:
    """Its address if that may be enough, and else the few steps since a page was opened."""
    if any(isinstance(each.action, As) for each in moment.steps):  # Its address leads to the first user's.
        return moment.steps if len(moment.steps) <= LONGEST_ROUTE else ()
    if moment.can_be_opened and (is_new_place or isinstance(moment.actions[-1], Goto)):
        return (SequenceStep(action=Goto(url=moment.url)),)
    start = len(moment.steps) - 1
    while start and moment.steps[start - 1].url == moment.steps[-1].url:
        start -= 1
    steps = tuple(each for each in moment.steps[start:] if each.had_effect)
    return steps if len(steps) <= LONGEST_ROUTE else ()


def _flow_of(moments: list[Moment]) -> Flow:
    actions = (each.action for moment in moments[-1:] for each in moment.steps)
    return Flow(steps=tuple(each for each in actions if not isinstance(each, ChangeCondition)))
