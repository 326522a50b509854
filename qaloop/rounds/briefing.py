"""Puts work to the configured back end, and keeps count of what that uses."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.agents.protocol import Brief, Call, Ending, load_backend
from qaloop.core.events import AllowanceRead, Emit, Event, ModelBriefed, ModelReplied
from qaloop.core.project import Project
from qaloop.core.prompts import render_prompt
from qaloop.core.text import printable
from qaloop.core.tools import Tool
from qaloop.rounds.job import Job
from qaloop.rounds.transcript import Transcript
from qaloop.tracker.tracker import Tracker


class Consultant:
    """Each consultation starts with a fresh context. All share one budget."""

    def __init__(
        self,
        project: Project,
        emit: Emit,
        budget_usd: float,
        transcript: Path | None = None,
        allowance: Sequence[AllowanceRead] = (),
    ) -> None:
        self._project, self._emit = project, emit
        self._backend = load_backend(project.config.model)
        self._transcript = transcript and Transcript(transcript)
        self._allowance = list(allowance)
        self._left_usd = budget_usd

    @classmethod
    def of(cls, job: Job, emit: Emit) -> "Consultant":
        project = job.workspace.project
        transcript = project.state_folder / "transcripts" / f"night-{job.night}-round-{job.number}.txt"
        heard = Tracker(project).nights.events(job.night, AllowanceRead)
        return cls(project, emit, job.budget_usd, transcript, heard)

    async def consult(
        self,
        *,
        system: str,
        prompt: str,
        tools: Sequence[Tool],
        deadline: datetime,
        folder: Path | None = None,
        keep_usd: float = 0,
    ) -> Ending:
        """`keep_usd` of the budget is held back for a later consultation."""
        system, prompt = printable(system), printable(prompt)
        self._hear(ModelBriefed(system=system, prompt=prompt))
        with TemporaryDirectory() as empty:
            brief = Brief(
                system=system,
                prompt=prompt,
                nudge=render_prompt("nudge", self._project.given),
                tools=tools,
                serve=_serve,
                deadline=deadline,
                budget_usd=self._left_usd - keep_usd,
                folder=folder or Path(empty),
                state_folder=self._project.make_state_folder(),
                allowance=tuple(self._allowance),
            )
            return await self._backend.work(brief, self._hear)

    def _hear(self, event: Event) -> None:
        match event:
            case ModelReplied():
                self._left_usd -= event.cost_usd
            case AllowanceRead():
                self._allowance.append(event)
        if self._transcript:
            self._transcript.hear(event)
        self._emit(event)


async def consult(
    job: Job, emit: Emit, *, system: str, prompt: str, tools: Sequence[Tool], folder: Path
) -> Ending:
    """For a round that consults once, for as long as the watchdog lets it."""
    return await Consultant.of(job, emit).consult(
        system=system, prompt=prompt, tools=tools, deadline=job.deadline, folder=folder
    )


def _serve(tools: Sequence[Tool], call: Call) -> AbstractAsyncContextManager[str]:
    from qaloop.tools.mcp_server import served_on_loopback  # Slow to import, and not every back end asks.

    return served_on_loopback(tools, call)
