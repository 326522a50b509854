"""Runs the data checks on the head. What one finds counts only if the base passes its flow."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from qaloop.core.errors import ActionError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.sequences import Steps
from qaloop.diff.faults import Faults, run_following
from qaloop.diff.moments import Moment
from qaloop.diff.screen_queue import ScreenQueue
from qaloop.diff.sides import Sides
from qaloop.diff.suspects import Suspects
from qaloop.engine.navigator import Navigator
from qaloop.proof.shrinker import Shrinker
from qaloop.survey.data_checker import DataChecker

SCREENS_A_DISTANCE = 4
"""The most promising screens are read first, and their checks are ranked so."""


class DataChecks:
    def __init__(self, sides: Sides, faults: Faults, suspects: Suspects) -> None:
        self._sides, self._faults, self._suspects = sides, faults, suspects
        self._head, self._navigator = sides.head, Navigator(sides.head.stage)
        self._checker = DataChecker(sides.head.context, self._navigator)
        self.probe = self._checker.probe
        self._screens = ScreenQueue()
        self._read = 0
        self._may_have_moves = self._is_wanted = sides.head.stage.project.config.survey.data_checks

    @property
    def has_work(self) -> bool:
        return self._may_have_moves or bool(self._screens)

    def offer(self, steps: Steps, moment: Moment) -> None:
        if self._is_wanted:
            self._screens.offer(steps, moment)

    async def run_next(self) -> None:
        """Reads one more screen, and makes one check."""
        context, findings = self._head.context, list[Finding]()

        async def keep(found: Sequence[Finding]) -> None:
            findings.extend(found)

        self.probe.start_afresh()
        with suppress(TimeoutError, ActionError):
            async with asyncio.timeout(max(self._sides.budget.seconds_left, 0)):
                if self._screens:
                    await self._read_screen(Flow(steps=tuple(each.action for each in self._screens.take())))
                move = context.tracker.map.moves.take(context.night, 1, queue="data")
                self._may_have_moves = move is not None
                if move:
                    context.tracker.map.moves.finish(move, "done")
                    await self._checker.make(move, keep)
        for finding in findings:
            if self._suspects.unexplained([finding], finding.url) and not await self._judge(finding):
                self._suspects.misses[finding.fingerprint] += 1

    async def _read_screen(self, route: Flow) -> None:
        context = self._head.context
        await self._navigator.go(route)
        view = await self._navigator.look()
        context.tracker.map.note_reached(screen := view.identity(), route, context.night)
        await self._checker.offer(view, route, screen.key, self._read / SCREENS_A_DISTANCE)
        self._read += 1

    async def _judge(self, finding: Finding) -> bool:
        # A check's selectors are the head's, so a flow that merely cannot run on the base says nothing.
        if not (await run_following(self._sides.base, finding.flow)).passed:
            return False
        short = finding
        if finding.walker:  # An error that a check ran into, after all its steps so far.
            short = (
                await Shrinker(self._head.stage, [finding], self._sides.time_to_shrink()).minimise(finding)
            ).finding
        for each in dict.fromkeys([short, finding]):
            if await self._faults.judge(self._head, each):
                return True
        return False
