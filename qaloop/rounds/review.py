"""One persona uses the app, and says how it went. It is no part of a night."""

from contextlib import AsyncExitStack
from pathlib import Path

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import Emit, Event, ModelReplied
from qaloop.core.personas import Persona
from qaloop.core.project import Project
from qaloop.core.prompts import as_data, render_prompt
from qaloop.core.record import now
from qaloop.core.reviews import Review
from qaloop.engine.stage import open_stage
from qaloop.rounds.model_runner import ModelRunner
from qaloop.sandbox.workspace import open_workspace
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.monitor import Monitor
from qaloop.tools.explorer.review_log import ReviewLog
from qaloop.tools.explorer.toolset import explorer_tools


async def hold_review(
    project: Project, persona: Persona, goal: str | None, transcript: Path, emit: Emit
) -> Review:
    replies: list[ModelReplied] = []

    def on_event(event: Event) -> None:
        if isinstance(event, ModelReplied):
            replies.append(event)
        emit(event)

    began, condition = now(), persona.applied_to(DESKTOP)
    model = ModelRunner(project, on_event, project.config.model.budget_usd, transcript)
    with open_workspace(project) as workspace:
        async with open_stage(workspace, emit) as stage, AsyncExitStack() as stack:
            session = ExplorerSession(stage, condition := await stage.nearest(condition), is_timed=True)
            stack.push_async_callback(session.prover.close)
            session.persona = persona
            snapshot, log = await session.start_at(None), ReviewLog(session)
            await log.picture("Open the app")
            title = (await stage.driver.tree()).name
            deadline = now() + project.config.night.round
            tools = [*log.following(explorer_tools(session)), *log.own_tools()]
            ending = await model.run(
                system=render_prompt(
                    "review",
                    project.given,
                    persona=persona.text,
                    limits=persona,
                    owns_data=not stage.is_attached,
                ),
                prompt=render_prompt(
                    "review_task", project.given, goal=goal, condition=condition, snapshot=as_data(snapshot)
                ),
                tools=Monitor(session, persona, deadline).watched(tools),
                deadline=deadline,
            )
            session.prover.take_what_is_left()
            await session.prover.finish()
    return Review(
        began=began,
        app=title or project.root.name,
        persona=persona,
        condition=condition,
        goal=goal,
        journey=tuple(log.moments),
        stumbles=tuple(log.stumbles),
        tickets=tuple(session.filed),
        conclusion=log.conclusion,
        unfinished_because="" if log.conclusion else ending.detail,
        tokens=sum(reply.input_tokens + reply.output_tokens for reply in replies),
        cost_usd=sum(reply.cost_usd for reply in replies),
    )
