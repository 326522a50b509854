"""Explore rounds for an agent that has connected to `qaloop mcp` by itself, outside any night."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from qaloop.core.errors import UsageError
from qaloop.core.record import Record, now
from qaloop.core.tools import Answer, Tool
from qaloop.rounds.exploring.second_opinion import SecondOpinions, lacking_second_opinion
from qaloop.rounds.exploring.start_explorer import FINISH, ExplorerStart, FinishArguments, start_explorer
from qaloop.rounds.exploring.walk_screens import walk_new_screens
from qaloop.rounds.model_runner import ModelRunner
from qaloop.rules.requirements import read_requirements
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.monitor import Monitor
from qaloop.tools.explorer.rule_tools import RULE_TOOLS
from qaloop.tools.explorer.toolset import SessionSource, explorer_tools
from qaloop.tools.session_tool import offered

BEGIN = "To hunt for bugs, call this first: it gives a persona, a charter and how to report and write rules."


class BeginArguments(Record):
    persona: str | None = None
    goal: str | None = None


class ConnectedExplorer:
    """Until a round is begun, the tools run without a monitor."""

    def __init__(self, session: SessionSource) -> None:
        self._session = session
        self._round: tuple[ExplorerStart, Monitor] | None = None

    def tools(self) -> list[Tool]:
        tools = [*explorer_tools(self._session), *offered(RULE_TOOLS, self._session)]
        return [
            *(replace(tool, run=partial(self._run, tool)) for tool in tools),
            Tool("explore_begin", BEGIN, BeginArguments, self._begin),
            Tool("finish", FINISH, FinishArguments, self._finish),
        ]

    async def _run(self, tool: Tool, given: BaseModel) -> Answer:
        if self._round:
            return await self._round[1].run(tool, given)
        answer = await tool.run(given)
        return replace(answer, text="\n".join([answer.text, *(await self._session()).take_results()]))

    async def _begin(self, given: BeginArguments) -> Answer:
        if self._round:
            raise UsageError("A round is under way. Call finish first.")
        session = await self._session()
        session.filed, session.stops = [], {}
        start = await start_explorer(
            session, session.stage.sandbox.context.workspace, given.persona, given.goal
        )
        self._round = start, Monitor(session, start.assignment.persona)
        return Answer(f"{start.system}\n\n{start.prompt}")

    async def _finish(self, given: FinishArguments) -> Answer:
        if not self._round:
            raise UsageError("No round is under way. Begin one with explore_begin.")
        (start, _), self._round = self._round, None
        session = start.session
        await start.finish(given)
        session.persona = None
        session.prover.take_what_is_left()
        await session.prover.finish()
        await _give_second_opinions(session)
        await walk_new_screens(session)
        await session.start_unseen()
        over = "The round is over. explore_begin gives another, with a new persona and charter."
        return Answer("\n".join([*session.take_results(), over]))


async def _give_second_opinions(session: ExplorerSession) -> None:
    """Without a back end, the tickets wait for a person or for a night that has one."""
    stage, config = session.stage, session.stage.project.config
    if config.model.backend not in ("none", "connected") and lacking_second_opinion(session.tracker):
        transcript = stage.project.state_folder / "transcripts" / "mcp.txt"
        model = ModelRunner(stage.project, stage.emit, config.model.budget_usd, transcript)
        requirements = read_requirements(stage.sandbox.context.workspace)
        await SecondOpinions(model, stage, session.tracker, requirements, None).give(
            now() + config.night.round
        )
