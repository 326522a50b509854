"""Runs steps from where the app stands, and judges each.

`run.py` puts a clean start before this. The tools and the Python API use it directly, a step at a time.
"""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from qaloop.core import steps
from qaloop.core.errors import ActionError, AppError, CannotRun, UsageError, WriteBlocked
from qaloop.core.expressions.evaluation import ExpressionError
from qaloop.core.nodes import Element
from qaloop.core.polling import Poll
from qaloop.core.signals import ListReader, Signal
from qaloop.core.steps import Action
from qaloop.core.targets import Target
from qaloop.drivers import protocol
from qaloop.drivers.protocol import Identity, Networked
from qaloop.engine import error_pages
from qaloop.engine.expectations import captures, cards, elements, outputs
from qaloop.engine.expectations.walkers import walker_fault, walker_of
from qaloop.engine.trace import PASSED, AnsweredCard, StepRecord, Unjudgeable, Unmet, Verdict, could_not_run
from qaloop.engine.variables import Held, Values, Variables
from qaloop.walkers.crash import NAME as CRASH_WALKER

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage

Step = steps.AnyStep
POLL_SECONDS = 0.05
UNSETTLED_PATIENCE = 4
"""Times the usual patience, after an action whose request is still unanswered."""


@dataclass(frozen=True)
class RunOptions:
    purpose: Literal["test", "ticket", "route"] = "test"
    """A user's `test` fails at any step. A `ticket` claims only that its last step fails. A `route` leads
    to a screen, from which the caller goes on."""
    folders: tuple[Path, ...] = ()
    """Where the files that steps name are looked for, before the project. New references go in the first."""
    updates_references: bool = False
    found_at: str | None = None
    """The address at which a ticket's fault was seen. A pass on another page says nothing about it."""
    is_hasty: bool = False
    """Waits for nothing once the app has settled. Good for a guess, never for a proof."""
    matches: dict[Target, list[Element]] | None = None
    """Remembers each target's matches. For hasty runs with no action, which may then share it."""
    locale: str | None = None
    """By which expressions read numbers, if that is not the browser's."""
    films: bool = False
    reads_trees: bool = False
    on_step: Callable[[StepRecord], Awaitable[None]] | None = None


class StepRunner:
    """Remembers variables, captures and downloads from one step to the next."""

    def __init__(self, stage: Stage, options: RunOptions | None = None, given: Values | None = None) -> None:
        self.variables = Variables(stage.driver, given or {}, self._find, options.locale if options else None)
        self.held: list[Held] = []
        """Each `holds` that passed."""
        self.performed: list[Action] = []
        """The actions that went through, with their values filled in."""
        self.under_way: Action | None = None
        """One that was begun after those, and broke off."""
        self.has_seen_the_page = False
        """Whether, since the last action, an expectation has found something that it looked for."""
        self._stage = stage
        self._options = options or RunOptions()
        self._patience = 1.0
        self._is_assuming = False
        self._reader = ListReader(stage.driver.signals)
        self._requests = ListReader(stage.driver.requests if isinstance(stage.driver, Networked) else [])
        self._signals: list[Signal] = []
        """Since the last action."""
        self._captured: dict[str, captures.Captured] = {}
        self._downloads: list[Signal] = []
        self._cards: list[AnsweredCard] = []
        self._were_downloads_checked = False

    async def run(
        self, sequence: Sequence[Step], first_number: int = 1, is_end: bool = False, patience: float = 1
    ) -> Verdict:
        """Stops at the first step that does not pass.

        With `is_end` no expectation will follow, so a crash or an error page counts against the last action.
        `patience` multiplies how long an expectation waits. With 0 it looks once.
        """
        self._patience = 0 if self._options.is_hasty else patience
        crash = _NativeCrash(self._stage.driver.signals)
        for index, step in enumerate(sequence):
            number, following = first_number + index, next(iter(sequence[index + 1 :]), None)
            began, printed, unmet = time.monotonic(), self._stage.sandbox.printed, None
            earlier = 0 if _is_an_action(step) else len(self._signals)
            self._cards.clear()
            self._requests.fresh()
            try:
                step = self.variables.filled_in(step)
                if isinstance(step, steps.Read):
                    await self.variables.read(step, self._checked_downloads(bool(step.download)))
                elif isinstance(step, steps.Assume):
                    await self._assume(step.assume, crash)
                elif isinstance(step, steps.PlainExpectation):
                    unmet = await self._judge(step, crash)
                else:
                    await self._act(step, following, crash)
                    unmet = self._judge_the_end(crash) if is_end and not following else None
                verdict = Verdict("failed", number, unmet.observed) if unmet else PASSED
            except CannotRun as error:
                verdict = could_not_run(error, number)
            verdict = await self._excuse_if_down_or_blocked(step, verdict)
            if self._options.on_step:
                await self._options.on_step(
                    await self._record(number, step, verdict, unmet, began, printed, earlier)
                )
            if verdict is not PASSED:
                return verdict
        return PASSED

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        self._take_signals()
        self._signals, self.has_seen_the_page = [], False
        if self._were_downloads_checked:  # Or the last file would answer for the next.
            self._downloads, self._were_downloads_checked = [], False
        if isinstance(action, steps.Capture):
            self._captured[action.name] = await captures.capture(action, self._stage.driver)
            return
        self.variables.note_action()
        self.under_way = action
        if isinstance(action, steps.Upload) and action.content is None:
            files = tuple(str(self._path(name)) for name in action.files)
            await self._stage.perform(action.model_copy(update={"file": files}), pinned)
        else:
            await self._stage.perform(action, pinned)
        self.performed.append(action)
        self.under_way = None

    async def _assume(self, that: steps.PlainExpectation, crash: _NativeCrash) -> None:
        look = that.that if isinstance(that, steps.ExpectEventually) else that
        patience, self._patience, self._is_assuming = self._patience, 0, True
        try:
            if unmet := await self._expect(look, crash):
                raise Unjudgeable("assumption-false", unmet.observed)
        finally:
            self._patience, self._is_assuming = patience, False

    async def _act(self, action: Action, following: Step | None, crash: _NativeCrash) -> None:
        if crashed := crash.told():
            raise ActionError(crashed)
        try:
            await self.perform(action)
        except (ActionError, AppError):
            # An action that kills the server breaks off. If the next step asks about just that, it goes on.
            if not (self._follows_steps(following) and await self._stage.has_server_trouble()):
                raise

    def _judge_the_end(self, crash: _NativeCrash) -> Unmet | None:
        if crashed := crash.told():
            return None if self._options.purpose == "route" else Unmet(crashed)
        error_pages.require_no_server_error(self._stage.error_page)
        return None

    async def _judge(self, step: steps.PlainExpectation, crash: _NativeCrash) -> Unmet | None:
        walker, page = walker_of(step, self._stage.project), self._stage.error_page
        try:
            if unmet := await self._expect(step, crash):
                return unmet
        except UsageError as error:
            if self._options.purpose != "ticket" or not isinstance(step, steps.ExpectWalker):
                raise
            raise Unjudgeable("cannot-tell", str(error)) from error  # A walker that is no longer installed.
        self.has_seen_the_page |= error_pages.needs_something_there(step)
        is_meant = self.has_seen_the_page and self._options.purpose != "ticket"
        if not is_meant:  # A walker may have moved on, and any other step may have waited for a new page.
            error_pages.require_a_pass_to_count(step, walker, page if walker else self._stage.error_page)
        return None

    async def _excuse_if_down_or_blocked(self, step: Step, verdict: Verdict) -> Verdict:
        """A failure becomes `could-not-run` if the app died or a write was blocked."""
        if verdict.result == "passed" or verdict.is_drift:
            return verdict
        try:
            if not (verdict.result == "failed" and self._follows_steps(step)):
                await self._stage.require_alive()
        except AppError as error:
            return could_not_run(error)
        if verdict.result == "failed" and self._stage.limits.was_refused_a_write:
            return could_not_run(WriteBlocked(self._stage.limits.why_refused), verdict.step)
        return verdict

    async def _record(
        self,
        number: int,
        step: Step,
        verdict: Verdict,
        unmet: Unmet | None,
        began: float,
        printed: int,
        earlier_signals: int,
    ) -> StepRecord:
        seconds, driver, url, tree = time.monotonic() - began, self._stage.driver, "", None
        with suppress(CannotRun):  # The verdict tells of that trouble, or the next step will.
            url = await driver.location()
            tree = await driver.tree() if self._options.reads_trees else None
        self._take_signals()
        return StepRecord(
            number,
            step,
            verdict,
            seconds,
            url,
            signals=tuple(self._signals[0 if isinstance(step, steps.ExpectNever) else earlier_signals :]),
            requests=tuple(self._requests.fresh()),
            server_output=self._stage.sandbox.output_since(printed),
            tree=tree,
            pictures=unmet.pictures if unmet else (),
            cards=tuple(self._cards),
            code=await self._stage.code.collect(),
        )

    def _follows_steps(self, step: Step | None) -> bool:
        walker = walker_of(step, self._stage.project)
        return bool(walker and walker.follows_steps)

    async def _expect(self, step: steps.PlainExpectation, crash: _NativeCrash) -> Unmet | None:
        """The app that is started after a crash says nothing about what the steps should have done."""
        is_checked, unmet = False, None
        if not crash.told():
            async with self._stage.reviving():
                unmet, is_checked = await self._check(step), True
        if crashed := crash.told():
            if not isinstance(step, steps.ExpectWalker):
                return Unmet(crashed)
            if step.walker != CRASH_WALKER:
                raise ActionError(crashed)
            return await self._check(step)
        if not is_checked:
            raise ActionError("The app quit while it was being looked at.")
        if unmet and not isinstance(step, steps.ExpectWalker):
            self._require_unhindered(unmet)
        return unmet

    async def _check(self, step: steps.PlainExpectation) -> Unmet | None:
        driver = self._stage.driver
        match step:
            case steps.ExpectWalker():
                return _unmet(await walker_fault(step, self._stage))
            case steps.ExpectNever():
                return _unmet(await elements.happened(step.that, driver, lambda: self.perform(step.during)))
            case steps.ExpectTool():
                self.variables.note_action()
                outcome = await self._stage.call(step.call)
                self.performed.append(step.call)
                if outcome.result == "ignored" and step.expect == "accepted":
                    raise ActionError(f"There is no telling whether it was accepted: {outcome.detail}.")
                return None if outcome.meets(step.expect) else Unmet(str(outcome))
            case steps.ExpectEventually():
                return _unmet(await cards.eventually(step, self._stage, self._cards.append))
            case steps.ExpectCommand():
                return _unmet(await outputs.failed_command(step, self._stage))
            case steps.ExpectCaptures():
                return captures.compare(step, self._captured)
            case steps.ExpectImage() if self._options.updates_references:
                await captures.update_reference(step, self._path(step.reference), driver)
                return None
        self._take_signals()
        is_unsettled = any(signal.kind == "unsettled" for signal in self._signals)
        patience = UNSETTLED_PATIENCE if is_unsettled and not self._is_assuming else self._patience
        poll = Poll(protocol.PATIENCE_SECONDS * patience, every=POLL_SECONDS)
        if isinstance(step, steps.ExpectHolds):
            return await self._holds(step.that, poll)
        while True:
            is_last_look = poll.is_over  # It must begin after the end, however slow looking is.
            if not (unmet := await self._look(step)) or is_last_look:
                return unmet
            await poll.again()

    async def _holds(self, that: str, poll: Poll) -> Unmet | None:
        """An error waits too: the row that it asks about may be on its way."""
        is_last_look = poll.is_over or not self.variables.may_change
        while True:
            try:
                if self.variables.holds(that):
                    self.held += [] if self._is_assuming else [self.variables.snapshot(that)]
                    return None
                if is_last_look:
                    return Unmet(self.variables.why_false(that))
            except ExpressionError:
                if is_last_look:
                    raise
            await poll.again()
            is_last_look = poll.is_over
            await self.variables.read_again(self._checked_downloads(False))

    def _checked_downloads(self, uses_them_up: bool = True) -> list[Signal]:
        self._take_signals()
        self._were_downloads_checked |= uses_them_up
        return self._downloads

    async def _look(
        self, step: steps.ElementExpectation | steps.ExpectUrl | steps.ExpectDownload | steps.ExpectImage
    ) -> Unmet | None:
        driver = self._stage.driver
        match step:
            case steps.ExpectUrl():
                address = await driver.location()
                return None if step.accepts(address) else Unmet(f'it is "{address}"')
            case steps.ExpectDownload():
                return _unmet(outputs.missing_download(step, self._checked_downloads()))
            case steps.ExpectImage():
                return await captures.compare_with_reference(step, self._path(step.reference), driver)
        return _unmet(elements.judge(step, await self._find(step.target)))

    async def _find(self, target: Target) -> list[Element]:
        known = {} if self._options.matches is None else self._options.matches
        if target not in known:
            known[target] = await self._stage.driver.find(target)
        return known[target]

    def _require_unhindered(self, unmet: Unmet) -> None:
        """A write blocked as the page loaded, or after an action had settled, may be why this one fails."""
        for signal in self._stage.driver.signals:
            if signal.kind == "blocked-write" and signal.resource != "ping":
                raise WriteBlocked(
                    f"{unmet.observed}, perhaps because {signal.text} was blocked. "
                    "Pass --allow-writes if this app's data is disposable."
                )

    def _take_signals(self) -> None:
        fresh = self._reader.fresh()
        self._signals += fresh
        self._downloads += [signal for signal in fresh if signal.kind == "download"]

    def _path(self, name: str) -> Path:
        places = [folder / name for folder in (*self._options.folders, self._stage.project.given)]
        return next((place for place in places if place.exists()), places[0])


class _NativeCrash:
    """The first crash of a native app from now on."""

    def __init__(self, signals: list[Signal]) -> None:
        self._reader = ListReader(signals)
        self._reader.fresh()
        self._told: str | None = None

    def told(self) -> str | None:
        fresh = (f"It crashed. {each.text}" for each in self._reader.fresh() if each.kind == "app-crash")
        self._told = self._told or next(fresh, None)
        return self._told


def _is_an_action(step: Step) -> bool:
    return step.kind == "do" if isinstance(step, steps.Template) else isinstance(step, Action)


def _unmet(observed: str | None) -> Unmet | None:
    return None if observed is None else Unmet(observed)
