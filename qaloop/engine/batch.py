"""Replaying flows that people name, one after another, each from a clean start."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.errors import CannotRun
from qaloop.core.events import Emit
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.engine.recording import record
from qaloop.engine.results import Replayed
from qaloop.engine.stage import Stage, open_stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Answered, StepEnded, Verdict
from qaloop.sandbox.workspace import open_workspace


@dataclass(frozen=True)
class Named:
    source: str
    flow: Flow
    folder: Path
    """Holds the files that its steps name."""


async def replay_all(
    project: Project, flows: Sequence[Named], emit: Emit, records: bool = False, updates: bool = False
) -> AsyncGenerator[Replayed]:
    """Each flow gets a result, even if the app cannot be built."""
    async with AsyncExitStack() as stack:
        try:
            stage = await stack.enter_async_context(
                open_stage(stack.enter_context(open_workspace(project)), emit)
            )
        except CannotRun as error:
            for each in flows:
                yield Replayed(each.source, each.flow, Verdict("could-not-run", None, str(error)), 0)
            return
        for each in flows:
            yield await _replay(stage, each, records, updates)


async def _replay(stage: Stage, named: Named, records: bool, updates: bool) -> Replayed:
    began, cards = time.monotonic(), list[Answered]()
    async with AsyncExitStack() as stack:
        recording = await stack.enter_async_context(record(stage.driver)) if records else None

        async def on_step(ended: StepEnded) -> None:
            cards.extend(ended.cards)
            if recording:
                await recording.on_step(ended)

        options = RunOptions((named.folder,), updates, on_step=on_step, is_whole=True)
        try:
            verdict = await stage.replay(named.flow, options)
        except CannotRun as error:
            verdict = Verdict("could-not-run", None, str(error))
    seconds = time.monotonic() - began
    shots, video = (tuple(recording.shots), recording.video()) if recording else ((), None)
    return Replayed(named.source, named.flow, verdict, seconds, shots, video, tuple(cards))
