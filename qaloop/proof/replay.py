"""Replays tickets' flows through the engine, and ends the round when no later replay could succeed."""

from collections.abc import Sequence
from dataclasses import replace

from qaloop.core.events import Progress
from qaloop.core.flow import Flow
from qaloop.engine.run import run_flows
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace

TICKET = RunOptions("ticket")


async def replay(
    stage: Stage, flows: Sequence[Flow], doing: str, options: RunOptions = TICKET
) -> list[Trace]:
    """The flows are one group of `sharing_a_run`. Raises if the disk is full or the app starts no more."""
    stage.emit(Progress(doing=doing, condition=flows[0].condition))
    traces = await run_flows(stage, flows, replace(options, purpose="ticket"))
    verdict = traces[0].verdict
    if verdict.reason == "disk-full":
        raise verdict.error(verdict.observed)
    if verdict.reason in ("no-start", "app-down", "browser-lost"):
        await stage.clean_start(flows[0].condition)
    return traces
