"""Proves what a model hands in, on a second copy of the app, while the model goes on with the first."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from qaloop.core.errors import CannotRun
from qaloop.core.events import FindingDropped, Notice
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.record import now
from qaloop.core.text import one_line
from qaloop.engine.stage import Stage, open_stage
from qaloop.proof.filing import Filer, Filing
from qaloop.tracker.tracker import Tracker
from qaloop.tracker.unproved import Unproved

MOST_TRIES = 4
"""A finding whose proof keeps ending its round is given up, and the report says so."""

Shrink = Callable[[Stage], Awaitable[Finding]]


@dataclass(frozen=True)
class _Task:
    stored: Unproved
    shrink: Shrink | None = None


class Prover:
    """A finding stays in the tracker until it is judged, so what is cut short here is taken up again."""

    def __init__(
        self,
        stage: Stage,
        tracker: Tracker,
        night: int | None,
        on_judged: Callable[[Finding, Filing], None] = lambda finding, filing: None,
        is_in_background: bool = True,
    ) -> None:
        self.has_second_copy = is_in_background and not stage.project.why_only_one_copy
        self._stage, self._tracker, self._night, self._on_judged = stage, tracker, night, on_judged
        self._tasks: list[_Task] = []
        """The first is the one under way."""
        self._worker: asyncio.Task[None] | None = None
        self._has_work, self._is_idle = asyncio.Event(), asyncio.Event()

    @property
    def waiting(self) -> int:
        return len(self._tasks)

    def take(self, stored: Unproved, shrink: Shrink | None = None) -> None:
        """Returns at once. Without a second copy of the app, nothing is proved before `finish`."""
        self._tasks.append(_Task(stored, shrink))
        self._wake()

    def take_what_is_left(self) -> None:
        """What earlier rounds stored and did not prove."""
        held = {task.stored.id for task in self._tasks}
        for stored in self._tracker.unproved.all():
            if stored.id not in held:
                self.take(stored)

    async def forget(self, fingerprint: Fingerprint) -> None:
        self._tracker.unproved.forget(fingerprint)
        if self._tasks and self._tasks[0].stored.finding.fingerprint == fingerprint:
            await self.close()
        self._tasks = [task for task in self._tasks if task.stored.finding.fingerprint != fingerprint]
        self._wake()

    async def finish(self, deadline: datetime | None = None) -> None:
        """Returns once all is judged, or at the deadline. It may leave the first copy anywhere."""
        timer = asyncio.timeout((deadline - now()).total_seconds() if deadline else None)
        try:
            async with timer:
                if self._worker and self._tasks:
                    await self._is_idle.wait()
                if self._worker and self._worker.done():
                    self._worker.result()
                await self._prove_all(self._stage)
        except TimeoutError:
            if not timer.expired():
                raise
            await self.close()

    async def close(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker.cancel()
            await asyncio.wait([worker])
            with suppress(asyncio.CancelledError):
                worker.result()

    def _wake(self) -> None:
        if self._tasks and self.has_second_copy and not (self._worker and self._worker.done()):
            self._has_work.set()
            self._is_idle.clear()
            self._worker = self._worker or asyncio.create_task(self._work())

    async def _work(self) -> None:
        first = self._stage
        try:
            async with open_stage(
                first.sandbox.context.workspace, first.emit, first.commit, "proof"
            ) as stage:
                await stage.clean_start(first.started_at)  # If it cannot start, no finding is to blame.
                while True:
                    await self._prove_all(stage)
                    self._has_work.clear()
                    self._is_idle.set()
                    await self._has_work.wait()
        except CannotRun as error:
            self.has_second_copy = False
            why = one_line(str(error), 300)
            first.emit(
                Notice(text=f"Proofs wait for the model, since a second copy of the app failed. {why}")
            )
        finally:
            self._is_idle.set()

    async def _prove_all(self, stage: Stage) -> None:
        while self._tasks:
            task = self._tasks[0]
            filing = await self._prove(stage, task)
            self._tasks.remove(task)
            if filing:
                self._on_judged(task.stored.finding, filing)

    async def _prove(self, stage: Stage, task: _Task) -> Filing | None:
        """None if it was replaced, or another round has proved it."""
        stored, unproved = task.stored, self._tracker.unproved
        if not (tries := unproved.begin_try(stored.id)):
            return None
        filer, finding = Filer(stage, self._tracker, self._night), stored.finding
        if tries > MOST_TRIES:
            reason = f"It could not be judged. Its proof broke off {MOST_TRIES} times."
            stage.emit(FindingDropped(title=finding.title, reason=reason, is_unjudged=True))
            filing = Filing("dropped", detail=reason)
        else:
            if task.shrink and filer.wants_replays(finding):
                finding = (await task.shrink(stage)).model_copy(update={"backing": finding.backing})
            # After two tries that were cut short, a long ticket is better than none.
            [filing] = await filer.file([finding], stored.same_as, is_shrunk=bool(task.shrink) or tries > 2)
        if not filing.is_troubled:
            unproved.remove(stored.id)
        return filing
