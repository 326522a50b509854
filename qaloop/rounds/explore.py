"""A model uses the app as a persona, and reports what is wrong."""

from dataclasses import replace
from datetime import datetime, timedelta

from qaloop.agents.protocol import Ending
from qaloop.core.conditions import DESKTOP
from qaloop.core.events import Emit, RoundEnded
from qaloop.core.record import now
from qaloop.core.text import counted
from qaloop.core.tools import Tool
from qaloop.engine.stage import open_stage
from qaloop.rounds.briefing import Consultant
from qaloop.rounds.endings import round_ended
from qaloop.rounds.exploring.outset import FINISH, Outset, Parting, set_out
from qaloop.rounds.exploring.requirements import read_requirements
from qaloop.rounds.exploring.second_opinion import SecondOpinions
from qaloop.rounds.exploring.walking import walk_new_screens
from qaloop.rounds.job import Job
from qaloop.tools.explorer.kit import explorer_tools
from qaloop.tools.explorer.visit import Visit
from qaloop.tools.explorer.watching import Watcher

KEPT_SHARE = 0.2
"""Of the round's time and budget: for second opinions and the walkers, once the explorer is done."""
MOST_KEPT = timedelta(minutes=5)
MOST_KEPT_USD = 0.3


async def run(job: Job, emit: Emit) -> RoundEnded:
    consultant = Consultant.of(job, emit)
    async with open_stage(job.workspace, emit, job.commit) as stage:
        ends = min(now() + job.limit, job.deadline)
        visit = Visit(stage, DESKTOP, job.night)
        opinions = SecondOpinions(
            consultant, stage, visit.tracker, read_requirements(job.workspace), job.night
        )
        if ending := await opinions.give(ends):
            return round_ended(ending, "done")
        outset = await set_out(visit, job.workspace, job.persona)
        ending = await _explore(consultant, outset, job, ends - min((ends - now()) * KEPT_SHARE, MOST_KEPT))
        # Under a limit that has stopped the explorer, only the money that was kept can still buy a call.
        if ending.reason != "paused" and (cut := await opinions.give(ends)) and cut.reason == "paused":
            ending = cut
        unwalked = await walk_new_screens(visit, ends)
    ended = round_ended(replace(ending, detail=_summary(outset, ending, unwalked)), "done")
    is_last = ending.reason == "out-of-time" and ends == job.deadline
    return ended.model_copy(update={"is_final": True}) if is_last else ended


async def _explore(consultant: Consultant, outset: Outset, job: Job, deadline: datetime) -> Ending:
    visit = outset.visit
    watcher = Watcher(visit, outset.assignment.persona, deadline)
    ending = await consultant.consult(
        system=outset.system,
        prompt=outset.prompt,
        tools=watcher.watched([*explorer_tools(visit), Tool("finish", FINISH, Parting, outset.finish)]),
        deadline=deadline,
        keep_usd=min(job.budget_usd * KEPT_SHARE, MOST_KEPT_USD),
    )
    if ending.is_unprompted and not watcher.calls:
        return Ending("gave-up", f"The agent left without calling any of qaloop's tools. {ending.detail}")
    return ending


def _summary(outset: Outset, ending: Ending, unwalked: int) -> str:
    if ending.reason not in ("finished", "out-of-time"):
        return ending.detail
    who, filed = outset.assignment.persona.name, counted(len(outset.visit.filed), "ticket")
    left = f" No time was left to walk {counted(unwalked, 'screen')}." if unwalked else ""
    return f"As {who}: {filed}.{left} {ending.detail}"
