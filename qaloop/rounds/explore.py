"""A model uses the app as a persona, and reports what is wrong."""

from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import datetime, timedelta

from qaloop.agents.protocol import Ending
from qaloop.core.conditions import DESKTOP
from qaloop.core.events import Emit, RoundEnded
from qaloop.core.record import now
from qaloop.core.text import counted
from qaloop.core.tools import Tool
from qaloop.engine.stage import open_stage
from qaloop.rounds.exploring.second_opinion import SecondOpinions
from qaloop.rounds.exploring.start_explorer import FINISH, ExplorerStart, FinishArguments, start_explorer
from qaloop.rounds.exploring.walk_screens import walk_new_screens
from qaloop.rounds.job import Job
from qaloop.rounds.model_runner import ModelRunner, round_ended
from qaloop.rules.requirements import read_requirements
from qaloop.survey.coverage import measuring
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.monitor import Monitor
from qaloop.tools.explorer.rule_tools import RULE_TOOLS
from qaloop.tools.explorer.toolset import explorer_tools
from qaloop.tools.session_tool import offered
from qaloop.tracker.tracker import Tracker

KEPT_SHARE = 0.2
"""Of the round's time and budget: for proofs, second opinions and the walkers, once the explorer is done."""
MOST_KEPT = timedelta(minutes=5)
MOST_KEPT_USD = 0.3
PROVING_SHARE = 0.8
"""Of what is left when the explorer is done."""


async def run(job: Job, emit: Emit) -> RoundEnded:
    model = ModelRunner.of(job, emit)
    async with (
        open_stage(job.workspace, emit, job.commit) as stage,
        measuring(stage, Tracker(job.workspace.project), job.night),
        AsyncExitStack() as stack,
    ):
        ends = min(now() + job.limit, job.deadline)
        session = ExplorerSession(stage, DESKTOP, job.night, is_timed=True)
        stack.push_async_callback(session.prover.close)
        session.prover.take_what_is_left()
        if not session.prover.has_second_copy:
            await session.prover.finish(_part_of_the_way_to(ends, 1 / 2))
        opinions = SecondOpinions(model, stage, session.tracker, read_requirements(job.workspace), job.night)
        if ending := await opinions.give(ends):
            await session.prover.finish(_part_of_the_way_to(ends, PROVING_SHARE))
            return round_ended(ending, "done")
        start = await start_explorer(session, job.workspace, job.persona)
        ending = await _explore(model, start, job, ends - min((ends - now()) * KEPT_SHARE, MOST_KEPT))
        session.prover.take_what_is_left()
        await session.prover.finish(_part_of_the_way_to(ends, PROVING_SHARE))
        # Under a limit that has stopped the explorer, only the money that was kept can still buy a call.
        if ending.reason != "paused" and (cut := await opinions.give(ends)) and cut.reason == "paused":
            ending = cut
        unwalked = await walk_new_screens(session, ends)
    ended = round_ended(replace(ending, detail=_summary(start, ending, unwalked)), "done")
    is_last = ending.reason == "out-of-time" and ends == job.deadline
    return ended.model_copy(update={"is_final": True}) if is_last else ended


def _part_of_the_way_to(end: datetime, share: float) -> datetime:
    return now() + (end - now()) * share


async def _explore(model: ModelRunner, start: ExplorerStart, job: Job, deadline: datetime) -> Ending:
    session = start.session
    monitor = Monitor(session, start.assignment.persona, deadline)
    ending = await model.run(
        system=start.system,
        prompt=start.prompt,
        tools=monitor.watched(
            [
                *explorer_tools(session),
                *offered(RULE_TOOLS, session),
                Tool("finish", FINISH, FinishArguments, start.finish),
            ]
        ),
        deadline=deadline,
        keep_usd=min(job.budget_usd * KEPT_SHARE, MOST_KEPT_USD),
    )
    if ending.is_unprompted and not monitor.calls:
        return Ending("gave-up", f"The agent left without calling any of qaloop's tools. {ending.detail}")
    return ending


def _summary(start: ExplorerStart, ending: Ending, unwalked: int) -> str:
    if ending.reason not in ("finished", "out-of-time"):
        return ending.detail
    who, filed = start.assignment.persona.name, counted(len(start.session.filed), "ticket")
    left = f" No time was left to walk {counted(unwalked, 'screen')}." if unwalked else ""
    if waiting := start.session.prover.waiting:
        left += f" Stored for a later round to prove: {counted(waiting, 'report')}."
    return f"As {who}: {filed}.{left} {ending.detail}"
