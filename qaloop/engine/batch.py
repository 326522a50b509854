"""Runs the flows that a user names, one after another, on one build of the app."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any

from qaloop.core.errors import CannotRun
from qaloop.core.events import Emit
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.core.text import printable
from qaloop.engine.run import run_flow
from qaloop.engine.stage import open_stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace, Verdict
from qaloop.sandbox.workspace import open_workspace


@dataclass(frozen=True)
class NamedFlow:
    source: str
    """The flow's file, or its ticket."""
    flow: Flow
    options: RunOptions


@dataclass(frozen=True)
class Replayed:
    source: str
    trace: Trace

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        trace, verdict = self.trace, self.trace.verdict
        return {
            "name": trace.flow.name,
            "source": self.source,
            "result": verdict.label,
            "reason": verdict.reason,
            "step": verdict.step,
            "observed": printable(verdict.observed),
            "seconds": round(trace.seconds, 3),
            "cards": [
                {"card": each.card, "answer": each.answer, "reason": each.reason} for each in trace.cards
            ],
        }


async def replay_all(
    project: Project, flows: Sequence[NamedFlow], emit: Emit, films: bool = False, updates: bool = False
) -> AsyncGenerator[Replayed]:
    """Each flow gets a result, even if the app cannot be built."""
    async with AsyncExitStack() as stack:
        try:
            workspace = stack.enter_context(open_workspace(project))
            stage = await stack.enter_async_context(open_stage(workspace, emit))
        except CannotRun as error:
            verdict = Verdict("could-not-run", None, str(error), "no-start")
            for each in flows:
                yield Replayed(each.source, Trace(each.flow, verdict))
            return
        for each in flows:
            options = replace(each.options, films=films, updates_references=updates)
            yield Replayed(each.source, await run_flow(stage, each.flow, options))
