"""Tells a task that can no longer be finished, though its controls are there, from a mere change."""

import re
from contextlib import suppress
from dataclasses import replace

from qaloop.core.errors import CannotRun
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.steps import Click, Expectation, Press, Type
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.diff.changes import picture_of
from qaloop.diff.differences import general
from qaloop.diff.entries import Entry
from qaloop.diff.mirror import Mirror, Pair
from qaloop.diff.moments import Moment
from qaloop.diff.sides import Sides
from qaloop.diff.suspects import SuspectObstacle, obstacle_cause
from qaloop.engine.walker_runner import WalkerRunner, reach
from qaloop.proof.flow_findings import finding_of_flow
from qaloop.survey.walks import DEAD
from qaloop.walkers.registry import acting_walkers

REFUSED_BY_THE_BROWSER = Target(css=":user-invalid")
OBSTACLE_REPLAYS = 3
_ORDINARY = re.compile(r"[^\W\d]\w{2,}( \w+){0,4}")
"""A value at an edge may rightly be refused."""


class Tasks:
    def __init__(self, sides: Sides, mirror: Mirror) -> None:
        self._sides, self._mirror = sides, mirror

    async def as_lost_entry(self, change: Entry, pair: Pair) -> Entry | None:
        """What was typed and sent became a row, and now it is nowhere, with no word about why.

        Both apps must still stand at the end of `pair`.
        """
        old, new = pair.base.moments[-1], pair.head.moments[-1]
        if not (
            isinstance(new.actions[-1], Click | Press) and isinstance(change.flow.steps[-1], Expectation)
        ):
            return None
        shown = " ".join(line.text for line in new.lines).casefold()
        before = " ".join(line.text for each in pair.base.moments[:-1] for line in each.lines).casefold()
        rows = [each.old.text for each in change.differences if each.old and each.old.is_in_row]
        typed = (each.action.text for each in old.steps if isinstance(each.action, Type))
        lost = [
            text
            for text in typed
            if _ORDINARY.fullmatch(text)
            and text.casefold() not in f"{shown} {before}"
            and any(text in row for row in rows)
        ]
        familiar = {general(line.text) for each in (*pair.head.moments[:-1], old) for line in each.lines}
        has_news = any(_singular(general(line.text)) not in map(_singular, familiar) for line in new.lines)
        is_refused = any("invalid" in line.states for line in new.lines)
        driver = self._sides.head.stage.driver
        if not lost or has_news or is_refused or old.place != new.place:
            return None
        if "dom" in driver.capabilities and await driver.find(REFUSED_BY_THE_BROWSER):
            return None
        title = one_line(f"What is entered no longer shows in the list (after: {new.actions[-1]})", 200)
        flow = change.flow.model_copy(update={"name": title})
        before, after = f'A row shows "{lost[0]}".', "No row shows it, and nothing says why."
        finding = finding_of_flow(flow, title=title, expected=before, actual=after, url=new.url)
        return replace(
            change, kind="bug", title=title, before=before, after=after, flow=flow, finding=finding
        )

    async def dead_controls(self, pair: Pair) -> list[Finding]:
        """If the last click has no effect on the head, the walker for that is asked."""
        *earlier, last = pair.head.moments
        click, stage = last.actions[-1], self._sides.head.stage
        if (
            not (earlier and isinstance(click, Click))
            or last.has_written
            or _said(last) != _said(earlier[-1])
        ):
            return []
        route = Flow(steps=tuple(each.action for each in earlier[-1].steps))
        walkers = [each for each in acting_walkers(stage.project) if each.name == DEAD]
        with suppress(CannotRun):
            if walkers and await reach(stage, route) and (found := await stage.driver.find(click.target)):
                return await WalkerRunner(stage, route).glance(walkers, only=found[0].id)
        return []

    async def obstacle(self, suspect: SuspectObstacle) -> Entry | None:
        """A control that something covers, with nothing new on the screen that could take the cover away."""
        sides, steps = self._sides, suspect.moment.steps
        for length in (1, 3, len(steps)):
            pair = await self._mirror.play(sides.base, steps[-length:])
            if _is_blocked(pair, suspect):
                break
        else:
            return None
        steps = pair.base.moments[-1].steps
        for _ in range(OBSTACLE_REPLAYS - 1):
            if not _is_blocked(pair := await self._mirror.play(sides.base, steps), suspect):
                return None
        action, why = steps[-1].action, pair.head.why
        there = await self._mirror.play(sides.base, steps[:-1])
        if not there.is_whole:
            return None
        aim, (old, new) = pair.base.moments[-1].aim, (there.base.moments[-1], there.head.moments[-1])
        marked = [[line for line in each.lines if aim and line.text == aim.name][:1] for each in (old, new)]
        title = one_line(f"A step can no longer be made, since its control is covered: {action}", 200)
        return Entry(
            "bug",
            title,
            new.url,
            "The step goes through.",
            one_line(why, 300),
            Flow(name=title, steps=(*(each.action for each in new.steps), action)),
            (await picture_of(sides.base, old, marked[0]), await picture_of(sides.head, new, marked[1])),
            causes={obstacle_cause(suspect.moment.actions[-1]), obstacle_cause(action)},
        )


def _is_blocked(pair: Pair, suspect: SuspectObstacle) -> bool:
    made = len(pair.head.moments)
    if pair.head.obstacle != "covered" or not made or len(pair.base.moments) <= made:
        return False
    del pair.base.moments[made + 1 :]
    old, new = (
        {line.key for line in run.moments[made - 1].lines if line.is_control}
        for run in (pair.base, pair.head)
    )
    return new <= old and pair.base.moments[made].actions[-1].do == suspect.moment.actions[-1].do


def _said(moment: Moment) -> list[object]:
    return [(line.key, line.value, line.states) for line in moment.lines]


def _singular(text: str) -> str:
    """ "0 items" is no news beside "1 item"."""
    return re.sub(r"s\b", "", text)
