"""The explorer's tools for reporting: a bug, which is replayed at once, and an opinion, which is not."""

from typing import Literal

from pydantic import Field

from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding, Severity
from qaloop.core.flow import Flow
from qaloop.core.prompts import as_data
from qaloop.core.record import Record
from qaloop.core.steps import Expectation, ExpectHolds
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.proof import fingerprints
from qaloop.proof.filing import Filer, Filing
from qaloop.tools.explorer.claims import Claim, failing_expectation
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.session_tool import SessionTool

SIMILAR_SHOWN = 3
MOST_OPINIONS = 5
"""A round's. Remarks cost a model nothing, and each costs a person a decision."""
LONGEST_TEXT = 1_000


class _Report(Record):
    title: str = Field(pattern=r"\S")
    expected: str
    actual: str
    same_as: Literal["new"] | int | None = None


class Bug(_Report):
    severity: Severity
    expectation: Claim


class Opinion(_Report):
    ref: str | None = None


async def _file_bug(session: ExplorerSession, bug: Bug) -> Answer:
    expectation = await failing_expectation(session, bug.expectation)
    target: Target | None = getattr(expectation, "target", None)
    finding = await _finding(session, bug, bug.severity, target, expectation)
    [filing] = await _filer(session).file([finding], _same_as(session, bug, finding))
    told, page = _told(session, filing), await session.start_over()
    return Answer(f"{told}\nThe app has started over.\n{as_data(page.text)}")


async def _file_opinion(session: ExplorerSession, opinion: Opinion) -> Answer:
    if sum(ticket.confidence == "opinion" for ticket in session.filed) >= MOST_OPINIONS:
        raise UsageError(f"Not filed: a round may give {MOST_OPINIONS} opinions.")
    driver = session.stage.driver
    target = (await driver.identify(opinion.ref)).target if opinion.ref else None
    finding = await _finding(session, opinion, "minor", target)
    same_as = _same_as(session, opinion, finding)
    picture = await driver.screenshot([target] if target else [])
    return Answer(_told(session, _filer(session).file_opinion(finding, picture, same_as)))


def _filer(session: ExplorerSession) -> Filer:
    return Filer(session.stage, session.tracker, session.night)


async def _finding(
    session: ExplorerSession,
    report: _Report,
    severity: Severity,
    target: Target | None,
    expectation: Expectation | None = None,
) -> Finding:
    title, targets = one_line(report.title), (target,) if target else ()
    seen_at, url = session.stage.driver.condition, await session.stage.driver.location()
    route = session.route_with_reads() if isinstance(expectation, ExpectHolds) else session.steps
    flow = Flow(name=title, steps=(*route, *filter(None, [expectation]))).at(session.condition)
    if expectation:
        label, fingerprint = "bug", fingerprints.of_steps(flow)
    else:
        label, fingerprint = "opinion", fingerprints.of_opinion(url, title, targets)
    return Finding(
        walker=None,
        title=title,
        expected=one_line(report.expected, LONGEST_TEXT),
        actual=one_line(report.actual, LONGEST_TEXT),
        severity=severity,
        url=url,
        targets=targets,
        widths=((seen_at.width, seen_at.width),),
        themes=(seen_at.theme,),
        conditions=(session.condition,),
        labels=(label, session.persona.name) if session.persona else (label,),
        flow=flow,
        fingerprint=fingerprint,
    )


def _same_as(session: ExplorerSession, report: _Report, finding: Finding) -> int | None:
    """Words cannot tell a duplicate, so where tickets sound alike the model must say."""
    tracker = session.tracker
    if isinstance(report.same_as, int):
        return tracker.tickets.get(report.same_as).id
    if report.same_as or tracker.tickets.with_fingerprint(finding.fingerprint):
        return None
    if similar := tracker.search.similar(finding, SIMILAR_SHOWN):
        listed = "\n".join(f"{each.id} ({each.state}): {each.title}" for each in similar)
        raise UsageError(
            f"Not filed yet. These tickets sound similar:\n{as_data(listed)}\n"
            'Call again with same_as: the number of one that has the same cause, or "new".'
        )
    return None


def _told(session: ExplorerSession, filing: Filing) -> str:
    if not (ticket := filing.ticket):
        return f"Not filed.\n{as_data(filing.detail)}"
    if filing.result == "known":
        why = f"\nDismissed because: {ticket.reason}" if ticket.state == "dismissed" and ticket.reason else ""
        return f"Already known as ticket {ticket.id} ({ticket.state}).\n{as_data(ticket.title + why)}"
    if ticket.duplicate_of:
        return f"Kept as a duplicate of ticket {ticket.duplicate_of}."
    session.filed.append(ticket)
    if ticket.confidence == "opinion":
        return f"Filed as opinion {ticket.id}, with a screenshot. A person will decide on it."
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(ticket.finding.flow.steps, 1))
    return (
        f"Filed as ticket {ticket.id}: it failed in {ticket.failures} of {ticket.replays} replays "
        f"from a clean start, with these steps.\n{as_data(steps)}"
    )


REPORTING = (
    SessionTool(
        "ticket_file", "Report a bug that the page shows now. Your steps are replayed.", Bug, _file_bug
    ),
    SessionTool("ticket_opinion", "Remark on this screen's clarity or looks.", Opinion, _file_opinion),
)
