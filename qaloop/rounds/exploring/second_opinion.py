"""A model with a fresh context says whether a proved ticket is a bug, and must quote its evidence."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from qaloop.agents.protocol import Ending
from qaloop.core.errors import ActionError, UsageError, WriteBlocked
from qaloop.core.expressions.evaluation import ExpressionError
from qaloop.core.prompts import render_prompt
from qaloop.core.record import Record
from qaloop.core.signals import SignalReader
from qaloop.core.steps import Expectation, Goto
from qaloop.core.text import one_line, shortened
from qaloop.core.tickets import Ticket
from qaloop.core.tools import Answer, Tool
from qaloop.engine.stage import Stage
from qaloop.rounds.model_runner import ModelRunner
from qaloop.rules.requirements import Requirements, is_quoted
from qaloop.tools.session import Session
from qaloop.tracker.tracker import Tracker

REQUIREMENTS_SHOWN = 16_000
EVIDENCE_SHOWN = 16_000
"""Characters. With the requirements it must fit one tool's answer, which is how `/qa-loop` gets it."""
LONGEST_VIEW = 4_000
TRIES = 3


class Ruling(Record):
    reason: str = Field(description="In a sentence or two, for the app's developer.")
    verdict: Literal["bug", "intended", "unclear"]
    quote: str = Field("", description="The requirement or error that decides it, word for word.")


class _NoArguments(Record):
    pass


@dataclass(frozen=True)
class _Evidence:
    seen: str
    errors: str
    png: bytes


class _ErrorLog:
    """The app's script and server errors, by the action that they followed."""

    def __init__(self, session: Session) -> None:
        self._session, self._reader = session, SignalReader(session.stage.driver.signals)
        self._errors: list[tuple[int, str]] = []

    def note(self, is_wanted: bool = True) -> None:
        fresh = self._reader.fresh()
        self._errors += [
            (len(self._session.steps), signal.text)
            for signal in (fresh if is_wanted else ())
            if signal.kind in ("script-error", "server-error")
            or (signal.kind == "failed-request" and (signal.status or 0) >= 500)
        ]

    def new_with_last_action(self) -> list[str]:
        """Only these may back a ticket. An earlier one may be another bug's, and gets a walker's ticket."""
        earlier = {text for action, text in self._errors if action < len(self._session.steps)}
        return [text for _, text in self._errors if text not in earlier]


def lacking_second_opinion(tracker: Tracker) -> list[Ticket]:
    return [
        ticket
        for ticket in tracker.tickets.in_states("open")
        if ticket.confidence == "proved"
        and not (ticket.finding.walker or ticket.finding.backing or ticket.accepted)
        and not any(change.kind == "weighed" for change in ticket.history)
    ]


@dataclass(frozen=True)
class SecondOpinions:
    model: ModelRunner
    stage: Stage
    tracker: Tracker
    requirements: Requirements
    night: int | None

    async def give(self, deadline: datetime) -> Ending | None:
        """Gives one on each ticket that lacks it. Returns the model's ending if that stopped it early."""
        for ticket in lacking_second_opinion(self.tracker):
            if evidence := await self._gather_evidence(ticket):
                ending = await self._ask_model(ticket, evidence, deadline)
                if ending.reason not in ("finished", "gave-up"):
                    return ending
                if ending.reason == "gave-up" or ending.is_unprompted:
                    self._record(ticket, f"The model gave no second opinion. {ending.detail}")
        return None

    async def _gather_evidence(self, ticket: Ticket) -> _Evidence | None:
        """None if the ticket does not fail here, as on a branch that has fixed it meanwhile."""
        *steps, expectation = ticket.finding.flow.steps
        session, driver = Session(self.stage, ticket.finding.flow.condition), self.stage.driver
        try:
            await session.start_unseen()
            opens_itself = bool(steps) and isinstance(steps[0], Goto)
            seen = [] if opens_itself else [shortened(await session.snapshot(), LONGEST_VIEW)]
            errors = _ErrorLog(session)
            errors.note(is_wanted=not opens_itself)
            for step in steps:
                if not isinstance(step, Expectation):
                    await session.run(step)
                    seen.append(f"> {step}\n{shortened(await session.changes(), LONGEST_VIEW)}")
                    errors.note()
        except (ActionError, ExpressionError, WriteBlocked):
            return None
        if (verdict := await session.look(expectation)).result != "failed":
            return None
        seen.append(f"> {expectation}\nIt fails: {verdict.observed}")
        errors.note()
        return _Evidence(
            shortened("\n\n".join(seen), EVIDENCE_SHOWN),
            shortened("\n".join(errors.new_with_last_action()), LONGEST_VIEW),
            await driver.screenshot(),
        )

    async def _ask_model(self, ticket: Ticket, evidence: _Evidence, deadline: datetime) -> Ending:
        misquotes = 0

        async def on_verdict(given: Ruling) -> Answer:
            nonlocal misquotes
            file = self.requirements.file_that_says(given.quote)
            is_error = given.verdict == "bug" and is_quoted(given.quote, evidence.errors)
            source = file or "The app's own error"
            cited = f'{source}: "{one_line(given.quote, 500)}"'
            if given.verdict == "unclear":
                self._record(ticket, f"No requirement decides it. {given.reason}")
            elif not (file or is_error):
                if (misquotes := misquotes + 1) < TRIES:
                    raise UsageError("No requirement or error says that. Quote one whole, or answer unclear.")
                self._record(ticket, f"The model could cite nothing for its verdict. {given.reason}")
            elif given.verdict == "bug":
                self._record(ticket, f"It is a bug. {given.reason} {cited}", backing=cited)
            else:
                self._record(ticket, f"It is intended. {given.reason}")
                self.tracker.explorations.dismiss_as_intended(ticket.id, cited, self.night)
            return Answer("The verdict is recorded.", ends_round=True)

        async def show(_: _NoArguments) -> Answer:
            return Answer("The window after the last step.", png=evidence.png)

        finding, given = ticket.finding, self.stage.project.given
        about = f"{finding.title} {finding.expected} {finding.actual} {finding.url}"
        passages = self.requirements.nearest(about, REQUIREMENTS_SHOWN)
        return await self.model.run(
            system=render_prompt("second_opinion", given),
            prompt=render_prompt(
                "second_opinion_task",
                given,
                requirements=passages,
                ticket=ticket,
                seen=evidence.seen,
                errors=evidence.errors,
            ),
            tools=[
                Tool("verdict", "Say whether it is a bug.", Ruling, on_verdict),
                Tool("screenshot", "See the window after the last step.", _NoArguments, show),
            ],
            deadline=deadline,
        )

    def _record(self, ticket: Ticket, text: str, backing: str = "") -> None:
        self.tracker.tickets.record_second_opinion(ticket.id, one_line(text, 1_500), backing, self.night)
