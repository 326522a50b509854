"""Runs a model through the configured back end, counts its cost and writes its transcript."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from qaloop.agents.protocol import Brief, Call, Ending, load_backend
from qaloop.core.durations import LONGEST
from qaloop.core.events import AllowanceRead, Emit, Event, ModelBriefed, ModelReplied, RoundEnded, ToolCalled
from qaloop.core.nights import Outcome
from qaloop.core.project import Project
from qaloop.core.prompts import render_prompt
from qaloop.core.record import now
from qaloop.core.text import one_line, printable
from qaloop.core.tools import Tool
from qaloop.rounds.job import Job
from qaloop.tracker.tracker import Tracker


class Transcript:
    """All that a model was told and did, as a text file that grows as it happens."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._tokens = 0
        self._cost_usd = 0.0

    def add_event(self, event: Event) -> None:
        match event:
            case ModelBriefed():
                self._add(event, "A fresh context", f"{event.system}\n\n{event.prompt}")
            case ToolCalled():
                self._add(event, f"{event.tool} {event.arguments}{' failed' * event.is_error}", event.answer)
            case ModelReplied():
                self._tokens += event.input_tokens + event.output_tokens
                self._cost_usd += event.cost_usd
                covered = f" (${event.covered_usd:.4f} at list prices)" if event.covered_usd else ""
                used = f"{event.input_tokens:,} tokens in, {event.output_tokens:,} out, ${event.cost_usd:.4f}"
                total = f"So far: {self._tokens:,} tokens, ${self._cost_usd:.4f}"
                self._add(event, f"The model: {used}{covered}. {total}", event.text)

    def _add(self, event: Event, heading: str, text: str) -> None:
        """The text is indented, so that none of it can pass for a heading."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a", encoding="utf-8") as file:
            file.write(
                f"{event.at.astimezone():%H:%M:%S} {heading}\n{indent(text, '    ')}".rstrip() + "\n\n"
            )


class ModelRunner:
    """Each run starts with a fresh context. All share one budget."""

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
    def of(cls, job: Job, emit: Emit) -> "ModelRunner":
        project = job.workspace.project
        transcript = project.state_folder / "transcripts" / f"night-{job.night}-round-{job.number}.txt"
        allowance = Tracker(project).nights.events(job.night, AllowanceRead)
        return cls(project, emit, job.budget_usd, transcript, allowance)

    async def run(
        self,
        *,
        system: str,
        prompt: str,
        tools: Sequence[Tool],
        deadline: datetime,
        folder: Path | None = None,
        keep_usd: float = 0,
    ) -> Ending:
        """`keep_usd` of the budget is held back for a later run."""
        system, prompt = printable(system), printable(prompt)
        self._on_event(ModelBriefed(system=system, prompt=prompt))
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
            return await self._backend.work(brief, self._on_event)

    def _on_event(self, event: Event) -> None:
        match event:
            case ModelReplied():
                self._left_usd -= event.cost_usd
            case AllowanceRead():
                self._allowance.append(event)
        if self._transcript:
            self._transcript.add_event(event)
        self._emit(event)


def _serve(tools: Sequence[Tool], call: Call) -> AbstractAsyncContextManager[str]:
    from qaloop.tools.mcp_server import served_on_loopback  # Slow to import, and not every back end asks.

    return served_on_loopback(tools, call)


def round_ended(ending: Ending, when_finished: Outcome) -> RoundEnded:
    outcomes: dict[str, Outcome] = {"finished": when_finished, "gave-up": "failed"}
    is_spent = ending.reason == "out-of-budget"
    return RoundEnded(
        outcome=outcomes.get(ending.reason, "cut"),
        summary=one_line(ending.detail, 500),
        is_final=is_spent,
        is_out_of_budget=is_spent,
        model_resumes=now() + LONGEST if is_spent else ending.resumes,
    )
