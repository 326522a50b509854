"""The explorer's tools for reporting a bug, and for ending its round."""

from pydantic import Field

from qaloop.core.findings import Finding, Fingerprint, Severity
from qaloop.core.flow import Flow
from qaloop.core.record import Record
from qaloop.core.steps import ExpectHidden, ExpectText, ExpectValue, ExpectVisible
from qaloop.core.text import one_line
from qaloop.core.tools import Answer, Tool
from qaloop.core.urls import without_ids
from qaloop.proof.filing import Filer, Filing
from qaloop.tools.session import Session


class Bug(Record):
    title: str = Field(min_length=1, description="What a user would notice.")
    expected: str
    actual: str
    severity: Severity
    expectation: ExpectVisible | ExpectHidden | ExpectText | ExpectValue = Field(
        discriminator="expect", description="What should hold on the page now, and does not."
    )


class Summary(Record):
    summary: str


def filing_tools(session: Session, filer: Filer, persona: str) -> list[Tool]:
    async def file(bug: Bug) -> Answer:
        verdict = await session.stage.run([bug.expectation])
        if verdict.result != "failed":
            why = verdict.observed or "The expectation holds. State what should be true and is not."
            return Answer(f"Not filed. {why}", is_error=True)
        [filing] = await filer.file([await _finding(session, bug, verdict.observed, persona)])
        return Answer(f"{_told(filing)}\nThe app has started over.\n{(await session.start_over()).text}")

    async def finish(given: Summary) -> Answer:
        return Answer(given.summary, ends_round=True)

    return [
        Tool("ticket_file", "Report a bug that the page shows now. Your steps are replayed.", Bug, file),
        Tool("finish", "End the round, saying what you covered.", Summary, finish),
    ]


async def _finding(session: Session, bug: Bug, observed: str, persona: str) -> Finding:
    condition = session.stage.driver.condition
    url = await session.stage.driver.location()
    title = one_line(bug.title)
    return Finding(
        walker=None,
        title=title,
        expected=one_line(bug.expected, 1000),
        actual=one_line(bug.actual, 1000),
        severity=bug.severity,
        url=url,
        targets=(bug.expectation.target,),
        widths=((condition.width, condition.width),),
        themes=(condition.theme,),
        conditions=(session.condition,),
        labels=("bug", persona),
        flow=Flow(name=title, steps=(*session.steps, bug.expectation)).at(session.condition),
        fingerprint=Fingerprint(
            kind=bug.expectation.expect,
            template=without_ids(f"{url.partition('?')[0]} {bug.expectation.target}"),
            observed=without_ids(observed),
        ),
    )


def _told(filing: Filing) -> str:
    if not (ticket := filing.ticket):
        return f"Not filed. {filing.detail}"
    if filing.result == "known":
        return f"Already known as ticket {ticket.id} ({ticket.state}): {ticket.finding.title}"
    return f"Filed as ticket {ticket.id}: it failed in {ticket.failures} of {ticket.replays} replays."
