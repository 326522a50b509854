"""Runs a flow's steps, with no model."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from qaloop.core import steps
from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.signals import Signal, SignalReader
from qaloop.core.steps import Action, Expectation
from qaloop.drivers import protocol
from qaloop.drivers.protocol import Identity
from qaloop.engine.expectations import captures, cards, elements, outputs
from qaloop.engine.expectations.walkers import walker_fault
from qaloop.engine.host import Host
from qaloop.engine.trace import PASSED, Answered, StepEnded, Unmet, Verdict
from qaloop.walkers.crash import NAME as CRASH_WALKER

POLL_SECONDS = 0.05
UNSETTLED_PATIENCE = 4
"""Times the usual patience, after an action whose request is still unanswered."""


@dataclass(frozen=True)
class RunOptions:
    folders: tuple[Path, ...] = ()
    """Where the files that steps name are looked for, in order. New reference images go in the first."""
    updates_references: bool = False
    patience: float = 1
    """Multiplies how long an expectation waits. With 0 it looks once, unless a request is unanswered."""
    on_step: Callable[[StepEnded], Awaitable[None]] | None = None
    is_whole: bool = False
    """No expectation will follow these steps, so a crash in the last one fails it."""


class Runner:
    """Remembers captures and downloads from one step to the next."""

    def __init__(self, host: Host, options: RunOptions) -> None:
        self._host = host
        self._options = options
        self._reader = SignalReader(host.driver.signals)
        self._signals: list[Signal] = []
        """Since the last action."""
        self._captured: dict[str, captures.Captured] = {}
        self._downloads: list[Signal] = []
        self._cards: list[Answered] = []
        self._were_downloads_checked = False

    async def run(self, sequence: Sequence[Action | Expectation], pinned: Sequence[Identity] = ()) -> Verdict:
        """Stops at the first step that fails. A dead app or browser is raised, since no step is to blame."""
        crash = _Crash(self._host.driver.signals)
        for number, step in enumerate(sequence, 1):
            began, unmet = time.monotonic(), None
            earlier = len(self._signals) if isinstance(step, Expectation) else 0
            self._cards.clear()
            try:
                if isinstance(step, Expectation):
                    unmet = await self._expect(step, crash)
                elif crash.told():
                    raise ActionError(crash.told())
                else:
                    await self.perform(step, pinned)
                    if self._options.is_whole and number == len(sequence):
                        unmet = _unmet(crash.told())
                verdict = Verdict("failed", number, unmet.observed) if unmet else PASSED
            except (ActionError, WriteBlocked) as error:
                verdict = Verdict("could-not-run", number, str(error))
            if self._options.on_step:
                self._take_signals()
                signals = tuple(self._signals[0 if isinstance(step, steps.ExpectNever) else earlier :])
                seconds, pictures = time.monotonic() - began, unmet.pictures if unmet else ()
                await self._options.on_step(
                    StepEnded(number, step, verdict, began, seconds, signals, pictures, tuple(self._cards))
                )
            if verdict is not PASSED:
                return verdict
        return PASSED

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        self._take_signals()
        self._signals = []
        if self._were_downloads_checked:  # Or the last file would answer for the next.
            self._downloads, self._were_downloads_checked = [], False
        if isinstance(action, steps.Capture):
            self._captured[action.name] = await captures.capture(action, self._host.driver)
        elif isinstance(action, steps.Upload) and action.content is None:
            files = tuple(str(self._path(name)) for name in action.files)
            await self._host.perform(action.model_copy(update={"file": files}), pinned)
        else:
            await self._host.perform(action, pinned)

    async def _expect(self, step: Expectation, crash: "_Crash") -> Unmet | None:
        """The app that is started after a crash says nothing about what the steps should have done."""
        is_checked, unmet = False, None
        if not crash.told():
            async with self._host.reviving():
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

    async def _check(self, step: Expectation) -> Unmet | None:
        driver = self._host.driver
        match step:
            case steps.ExpectWalker():
                return _unmet(await walker_fault(step, self._host))
            case steps.ExpectNever():
                return _unmet(await elements.happened(step.that, driver, lambda: self.perform(step.during)))
            case steps.ExpectTool():
                outcome = await self._host.call(step.call)
                if outcome.result == "ignored" and step.expect == "accepted":
                    raise ActionError(f"There is no telling whether it was accepted: {outcome.detail}.")
                return None if outcome.meets(step.expect) else Unmet(str(outcome))
            case steps.ExpectEventually():
                return _unmet(await cards.eventually(step, self._host, self._cards.append))
            case steps.ExpectCommand():
                return _unmet(await outputs.failed_command(step, self._host))
            case steps.ExpectCaptures():
                return captures.compare(step, self._captured)
            case steps.ExpectImage() if self._options.updates_references:
                await captures.update_reference(step, self._path(step.reference), driver)
                return None
        self._take_signals()
        is_unsettled = any(signal.kind == "unsettled" for signal in self._signals)
        end = time.monotonic() + protocol.PATIENCE_SECONDS * (
            UNSETTLED_PATIENCE if is_unsettled else self._options.patience
        )
        while True:
            is_last_look = time.monotonic() >= end  # It must begin after the end, however slow looking is.
            if not (unmet := await self._look(step)) or is_last_look:
                return unmet
            await asyncio.sleep(POLL_SECONDS)

    async def _look(
        self, step: steps.ElementExpectation | steps.ExpectUrl | steps.ExpectDownload | steps.ExpectImage
    ) -> Unmet | None:
        driver = self._host.driver
        match step:
            case steps.ExpectUrl():
                address = await driver.location()
                return None if step.accepts(address) else Unmet(f'it is "{address}"')
            case steps.ExpectDownload():
                self._take_signals()
                self._were_downloads_checked = True
                return _unmet(outputs.missing_download(step, self._downloads))
            case steps.ExpectImage():
                return await captures.compare_with_reference(step, self._path(step.reference), driver)
        return _unmet(elements.judge(step, await driver.find(step.target)))

    def _require_unhindered(self, unmet: Unmet) -> None:
        """A write blocked as the page loaded, or after an action had settled, may be why this one fails."""
        for signal in self._host.driver.signals:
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
        places = [folder / name for folder in self._options.folders] or [Path(name)]
        return next((place for place in places if place.exists()), places[0])


class _Crash:
    """The first from now on."""

    def __init__(self, signals: list[Signal]) -> None:
        self._reader = SignalReader(signals)
        self._reader.fresh()
        self._told: str | None = None

    def told(self) -> str | None:
        fresh = (f"It crashed. {each.text}" for each in self._reader.fresh() if each.kind == "app-crash")
        self._told = self._told or next(fresh, None)
        return self._told


def _unmet(observed: str | None) -> Unmet | None:
    return None if observed is None else Unmet(observed)
