"""A player that keeps what the app showed after each move, and can make another player's moves."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from qaloop.core.errors import ActionError, CannotRun, Covered
from qaloop.core.nodes import Element
from qaloop.core.sequences import SequenceStep
from qaloop.core.signals import SignalReader
from qaloop.core.steps import Action, Goto
from qaloop.core.targets import Target
from qaloop.diff.alignment import align
from qaloop.diff.moments import Line, Moment, read_lines
from qaloop.drivers.protocol import Identity
from qaloop.engine.stage import Stage
from qaloop.survey.sequences.novelty import Observer, general_place
from qaloop.survey.sequences.player import Player, SequenceOver
from qaloop.walkers.protocol import Walker

Obstacle = Literal["covered", "impossible"]
_LONG_ID = re.compile(r"(?<=/)(?=[\w-]*\d)[\w-]{8,}")


@dataclass
class Run:
    """One commit's part in a sequence, from a clean start."""

    moments: list[Moment] = field(default_factory=list)
    obstacle: Obstacle | None = None
    """Why it could not make the other commit's next move."""
    why: str = ""
    is_over: bool = False
    """Further moves would show nothing."""


class TracingPlayer(Player):
    def __init__(
        self,
        stage: Stage,
        observer: Observer,
        walkers: Sequence[Walker],
        on_reached: Callable[[list[str]], None],
    ) -> None:
        super().__init__(stage, observer, walkers, on_reached)
        self.run = Run()
        self.renamed: dict[Target, Target] = {}
        """The other commit's targets, with what this one calls them."""
        self.portable: Callable[[str], str] = str
        self.wants_picture: Callable[[Moment], bool] = lambda _: False
        self.may_go_on: Callable[[], bool] = lambda: True
        self.on_start: Callable[[Run], None] = lambda _: None
        self.on_moment: Callable[[Moment], None] = lambda _: None
        self._events = SignalReader(stage.driver.signals)
        self._addresses: dict[str, str] = {}
        """The other commit's, where this one's data has other ids."""

    async def start(self) -> None:
        self.run = Run()
        self._done.clear()  # Or one commit would skip a check that the other makes.
        self.on_start(self.run)
        await super().start()
        self._events.fresh()

    async def act(self, action: Action, pinned: Sequence[Identity] = (), waits: bool = False) -> None:
        if self.run.is_over or not self.may_go_on():
            self.needs_start = True
        target, aim = getattr(action, "target", None), None
        if target and not self.needs_start:
            with suppress(CannotRun):  # The action will meet that trouble too.
                aim = next(iter(await self._driver.find(target)), None)
        steps, known = self.steps, len(self.sightings)
        try:
            await super().act(action, pinned, waits)
        except SequenceOver:
            if len(self.sightings) > known:  # The app hung or died.
                self._keep(Moment((*steps, SequenceStep(action=action)), (action,), aim), known)
            raise
        await self._trace(Moment(self.steps, (action,), aim), known)

    async def adopt(self, actions: Sequence[Action]) -> None:
        known = len(self.sightings)
        await super().adopt(actions)
        if actions:
            await self._trace(Moment(self.steps, tuple(actions)), known)

    async def follow(self, lead: Moment, before: Moment | None) -> None:
        """Makes the move that led the other commit from `before` to `lead`. If it cannot, its run is over."""
        self.wants_picture = lambda _: lead.png is not None
        try:
            if len(lead.actions) == 1:
                await self._follow_one(lead, before)
            else:
                await self._follow_rule(lead.actions)
        except ActionError as error:
            self.run.obstacle = "covered" if isinstance(error, Covered) else "impossible"
            self.run.why, self.run.is_over = str(error), True
        except SequenceOver:
            self.run.is_over = True
        else:
            self._learn_addresses(lead, self.run.moments[-1])

    async def _follow_one(self, lead: Moment, before: Moment | None) -> None:
        [action] = lead.actions
        if isinstance(action, Goto):
            action = action.model_copy(update={"url": self._addresses.get(action.url, action.url)})
        elif (target := getattr(action, "target", None)) and lead.aim and before and self.run.moments:
            action = action.model_copy(update={"target": await self._counterpart(target, lead.aim, before)})
        # This commit may only be slower, so it gets the patience of a flow.
        await self.act(action, waits=True)

    async def _follow_rule(self, actions: Sequence[Action]) -> None:
        made = []
        for action in actions:
            target = getattr(action, "target", None)
            if target in self.renamed and not await self._driver.find(target):
                action = action.model_copy(update={"target": self.renamed[target]})
            try:
                await self._stage.perform(action)
            except CannotRun as error:
                raise ActionError(str(error)) from error
            made.append(action)
        await self.adopt(made)

    async def _counterpart(self, target: Target, aim: Element, before: Moment) -> Target:
        """What finds the same control here, even if it was renamed or moved."""
        found = await self._driver.find(target)
        if [(each.name, each.text) for each in found] == [(aim.name, aim.text)]:
            return target
        own = self.run.moments[-1].lines
        aimed_at = [place for place, line in enumerate(before.lines) if _is_the_element(line, aim)]
        mate = align(before.lines, own).mates.get(aimed_at[0]) if aimed_at else None
        if mate is None or not (ref := own[mate].ref):
            return target
        identity = await self._driver.identify(ref)
        if [each.id for each in found] == [identity.id]:
            return target
        self.renamed[target] = identity.target
        return identity.target

    def _learn_addresses(self, lead: Moment, own: Moment) -> None:
        pairs = [(lead.url, own.url)]
        if [line.url for line in lead.lines] != [line.url for line in own.lines]:
            mates = align(lead.lines, own.lines).mates.items()
            pairs += [(lead.lines[theirs].url, own.lines[ours].url) for theirs, ours in mates]
        self._addresses |= {
            theirs: ours
            for theirs, ours in pairs
            if _without_long_ids(theirs) == _without_long_ids(ours) != ours
        }

    async def _trace(self, moment: Moment, known: int) -> None:
        view, page, signals = await self.look(), self._stage.error_page, self._events.fresh()
        moment.url, moment.place = view.url, general_place(view.place)
        moment.structure = view.identity().structure
        moment.can_be_opened = self._address() == _without_long_ids(view.url)
        moment.status = (page.status or 0) if page else 0
        moment.has_written = any(signal.kind == "write" for signal in signals)
        try:
            moment.lines = await read_lines(self._driver, view, moment.status, signals, self.portable)
            if "screenshots" in self._driver.capabilities and self.wants_picture(moment):
                moment.png = await self._driver.screenshot()
        except ActionError:  # The page has just left, or frozen.
            self.run.is_over = True
        self._keep(moment, known)

    def _keep(self, moment: Moment, known: int) -> None:
        moment.faults = [each.finding for each in self.sightings.values()][known:]
        self.run.moments.append(moment)
        self.on_moment(moment)


def _is_the_element(line: Line, element: Element) -> bool:
    if not (line.bounds and element.bounds):
        return line.text == (element.name or element.text)
    ours, theirs = line.bounds, element.bounds
    return all(
        abs(getattr(ours, side) - getattr(theirs, side)) < 1.5 for side in ("x", "y", "right", "bottom")
    )


def _without_long_ids(url: str) -> str:
    """Short ones are counted, and so are the same on both commits unless something is wrong."""
    path, *rest = re.split(r"([?#])", url, maxsplit=1)
    return _LONG_ID.sub("", path) + "".join(rest)
