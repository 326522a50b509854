"""Runs the flows that a user names, one after another, on one build of the app."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from qaloop.core.errors import CannotRun
from qaloop.core.events import Emit
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.core.record import now
from qaloop.core.text import printable
from qaloop.engine.run import run_flow
from qaloop.engine.stage import open_stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace, Verdict
from qaloop.sandbox.revisions import Revision, choose_revision
from qaloop.sandbox.workspace import open_workspace

SANDBOX = "main"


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
    revision: Revision | None = None
    """What it ran on. None if it never came to that."""
    ended: datetime = field(default_factory=now)

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        trace, verdict, revision = self.trace, self.trace.verdict, self.revision
        return {
            "name": trace.flow.name,
            "source": self.source,
            "result": verdict.label,
            "reason": verdict.reason,
            "step": verdict.step,
            "observed": printable(verdict.observed),
            "seconds": round(trace.seconds, 3),
            "ran": revision and revision.name,
            "commit": revision.commit if revision and not revision.is_uncommitted else None,
            "ended": self.ended.isoformat(timespec="seconds"),
            "cards": [
                {"card": each.card, "answer": each.answer, "reason": each.reason} for each in trace.cards
            ],
        }


async def replay_all(
    project: Project,
    flows: Sequence[NamedFlow],
    emit: Emit,
    films: bool = False,
    updates: bool = False,
    at: str | None = None,
    uncommitted: bool = False,
) -> AsyncGenerator[Replayed]:
    """Each flow gets a result, even if the app cannot be built."""
    async with AsyncExitStack() as stack:
        revision = None
        try:
            workspace = stack.enter_context(open_workspace(project))
            revision = choose_revision(workspace, SANDBOX, at, uncommitted)
            stage = await stack.enter_async_context(open_stage(workspace, emit, revision.commit, SANDBOX))
        except CannotRun as error:
            verdict = Verdict("could-not-run", None, str(error), "no-start")
            for each in flows:
                yield Replayed(each.source, Trace(each.flow, verdict), revision)
            return
        for each in flows:
            options = replace(each.options, films=films, updates_references=updates)
            yield Replayed(each.source, await run_flow(stage, each.flow, options), revision)
