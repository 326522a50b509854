"""A model uses the app as a persona, and reports what is wrong."""

from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.events import Emit, RoundEnded
from qaloop.core.personas import load_persona
from qaloop.core.prompts import render_prompt
from qaloop.proof.filing import Filer
from qaloop.rounds.briefing import consult
from qaloop.rounds.endings import round_ended
from qaloop.rounds.job import Job
from qaloop.stage.stage import open_stage
from qaloop.tools.filing import filing_tools
from qaloop.tools.session import Session
from qaloop.tools.ui import ui_tools
from qaloop.tracker.tracker import Tracker

MAX_KNOWN_SHOWN = 50


async def run(job: Job, emit: Emit) -> RoundEnded:
    project = job.workspace.project
    persona = load_persona(job.persona, project.given)
    tracker = Tracker(project)
    known = tracker.tickets.in_states("open", "dismissed")[-MAX_KNOWN_SHOWN:]
    async with open_stage(job.workspace, emit, job.commit) as stage:
        session = Session(stage, job.condition)
        snapshot = (await session.start_over()).text
        filer = Filer(stage, tracker, job.night)
        with TemporaryDirectory(dir=job.workspace.folder) as empty:
            ending = await consult(
                job,
                emit,
                system=render_prompt("explore", project.given, persona=persona.text),
                prompt=render_prompt(
                    "explore_task", project.given, condition=job.condition, known=known, snapshot=snapshot
                ),
                tools=[*ui_tools(session), *filing_tools(session, filer, persona.name)],
                folder=Path(empty),
            )
            return round_ended(ending, "done")
