"""Explore rounds for an agent that has connected to `qaloop mcp` by itself, outside any night."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from qaloop.core.errors import UsageError
from qaloop.core.record import Record, now
from qaloop.core.tools import Answer, Tool
from qaloop.rounds.briefing import Consultant
from qaloop.rounds.exploring.outset import FINISH, Outset, Parting, set_out
from qaloop.rounds.exploring.requirements import read_requirements
from qaloop.rounds.exploring.second_opinion import SecondOpinions, unweighed
from qaloop.rounds.exploring.walking import walk_new_screens
from qaloop.tools.explorer.kit import VisitSource, explorer_tools
from qaloop.tools.explorer.visit import Visit
from qaloop.tools.explorer.watching import Watcher

BEGIN = "To hunt for bugs, call this first: it gives a persona, a charter and the rules."


class Beginning(Record):
    persona: str | None = None
    goal: str | None = None


class OutsideExplorer:
    """Until a round is begun, the tools answer plainly, and nothing watches over them."""

    def __init__(self, visit: VisitSource) -> None:
        self._visit = visit
        self._round: tuple[Outset, Watcher] | None = None

    def tools(self) -> list[Tool]:
        return [
            *(replace(tool, run=partial(self._run, tool)) for tool in explorer_tools(self._visit)),
            Tool("explore_begin", BEGIN, Beginning, self._begin),
            Tool("finish", FINISH, Parting, self._finish),
        ]

    async def _run(self, tool: Tool, given: BaseModel) -> Answer:
        return await (self._round[1].run(tool, given) if self._round else tool.run(given))

    async def _begin(self, given: Beginning) -> Answer:
        if self._round:
            raise UsageError("A round is under way. Call finish first.")
        visit = await self._visit()
        visit.filed, visit.stops = [], {}
        outset = await set_out(visit, visit.stage.sandbox.context.workspace, given.persona, given.goal)
        self._round = outset, Watcher(visit, outset.assignment.persona)
        return Answer(f"{outset.system}\n\n{outset.prompt}")

    async def _finish(self, given: Parting) -> Answer:
        if not self._round:
            raise UsageError("No round is under way. Begin one with explore_begin.")
        (outset, _), self._round = self._round, None
        visit = outset.visit
        await outset.finish(given)
        visit.persona = None
        await _weigh(visit)
        await walk_new_screens(visit)
        await visit.start_unseen()
        return Answer("The round is over. explore_begin gives another, with a new persona and charter.")


async def _weigh(visit: Visit) -> None:
    """Without a back end, the tickets wait for a person or for a night that has one."""
    stage, config = visit.stage, visit.stage.project.config
    if config.model.backend not in ("none", "connected") and unweighed(visit.tracker):
        transcript = stage.project.state_folder / "transcripts" / "mcp.txt"
        consultant = Consultant(stage.project, stage.emit, config.model.budget_usd, transcript)
        requirements = read_requirements(stage.sandbox.context.workspace)
        await SecondOpinions(consultant, stage, visit.tracker, requirements, None).give(
            now() + config.night.round
        )
