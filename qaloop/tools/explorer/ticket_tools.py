"""The explorer's tools for reporting: a bug, which is replayed, and opinions, which are not."""

from typing import Literal

from pydantic import Field

from qaloop.core.errors import UsageError
from qaloop.core.events import FindingDropped
from qaloop.core.findings import Category, Finding, Severity
from qaloop.core.flow import Flow
from qaloop.core.prompts import as_data
from qaloop.core.record import Record
from qaloop.core.steps import Expectation, ExpectHolds
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.proof import fingerprints
from qaloop.proof.filing import Filer
from qaloop.proof.flow_findings import LONGEST_TEXT, finding_of_flow
from qaloop.tools.explorer.claims import Claim, expectation_of, require_failing
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.session_tool import SessionTool

SIMILAR_SHOWN = 3
MOST_OPINIONS = 5
"""A round's. Remarks cost a model nothing, and each costs a person a decision."""


class _Report(Record):
    title: str = Field(pattern=r"\S")
    expected: str
    actual: str
    same_as: Literal["new"] | int | None = None


class Bug(_Report):
    severity: Severity
    category: Category = "behaviour"
    expectation: Claim


class Opinion(_Report):
    ref: str | None = None


class Amendment(Record):
    ticket: int
    title: str | None = Field(None, pattern=r"\S")
    expected: str | None = None
    actual: str | None = None
    severity: Severity | None = None
    category: Category | None = None
    withdraw: str | None = Field(None, pattern=r"\S", description="Why it is no bug after all.")


class Proposal(Record):
    text: str = Field(pattern=r"\S", description="One sentence on what the app must do.")
    ticket: int | None = Field(None, description="The bug that shows the need for it.")


async def _file_bug(session: ExplorerSession, bug: Bug) -> Answer:
    expectation, unproved = await expectation_of(session, bug.expectation), session.tracker.unproved
    finding = await _finding(session, bug, bug.severity, getattr(expectation, "target", None), expectation)
    # Stored before anything that waits or asks back, since the round may end meanwhile.
    stored = unproved.add(finding, _original(session, bug))
    try:
        await require_failing(session, expectation)
    except UsageError:
        unproved.remove(stored.id)
        raise
    _require_told_apart(session, bug, finding)
    told, page = await session.hand_in(stored), await session.start_over()
    return Answer(f"{told}\nThe app has started over.\n{as_data(page.text)}")


async def _file_opinion(session: ExplorerSession, opinion: Opinion) -> Answer:
    driver = session.stage.driver
    target = (await driver.identify(session.current(opinion.ref))).target if opinion.ref else None
    finding = await _finding(session, opinion, "minor", target)
    _require_told_apart(session, opinion, finding)
    return await _give_opinion(session, finding, _original(session, opinion))


async def _give_opinion(session: ExplorerSession, finding: Finding, same_as: int | None = None) -> Answer:
    if sum(ticket.confidence == "opinion" for ticket in session.filed) >= MOST_OPINIONS:
        raise UsageError(f"Not filed: a round may give {MOST_OPINIONS} opinions.")
    picture = await session.stage.driver.screenshot(list(finding.targets))
    filer = Filer(session.stage, session.tracker, session.night)
    return Answer(session.told(filer.file_opinion(finding, picture, same_as)))


async def _amend(session: ExplorerSession, given: Amendment) -> Answer:
    if given.ticket not in (ticket.id for ticket in session.filed):
        raise UsageError(f"Ticket {given.ticket} is not one that you have filed in this round.")
    written = given.model_dump(exclude={"ticket", "withdraw"}, exclude_none=True)
    changes = {key: one_line(text, 200 if key == "title" else LONGEST_TEXT) for key, text in written.items()}
    explorations, night = session.tracker.explorations, session.night
    if given.withdraw:
        is_done = explorations.withdraw(given.ticket, one_line(given.withdraw, LONGEST_TEXT), night)
    elif changes:
        is_done = explorations.amend(given.ticket, changes, night)
    else:
        raise UsageError("Give a title, expected, actual, severity or category, or withdraw it.")
    if not is_done:
        raise UsageError(f"Ticket {given.ticket} has been triaged or fixed, so it stays as it is.")
    return Answer(f"Ticket {given.ticket} is {'withdrawn' if given.withdraw else 'amended'}.")


async def _propose(session: ExplorerSession, given: Proposal) -> Answer:
    """It backs nothing by itself: a requirement counts once it is on the base branch."""
    text = one_line(given.text, LONGEST_TEXT)
    if given.ticket is not None:
        session.tracker.explorations.comment(given.ticket, f"Proposed requirement: {text}", session.night)
        return Answer(f"It is noted on ticket {given.ticket}, for whoever decides on that or fixes it.")
    report = _Report(title=f"Proposed requirement: {text}", expected=text, actual="No requirement says so.")
    finding = await _finding(session, report, "minor", None)
    return await _give_opinion(
        session, finding.model_copy(update={"labels": ("requirement", *finding.labels)})
    )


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
    label = "bug" if expectation else "opinion"
    return finding_of_flow(
        flow,
        title=title,
        expected=report.expected,
        actual=report.actual,
        url=url,
        severity=severity,
        category=report.category if isinstance(report, Bug) else "usability",
        targets=targets,
        widths=((seen_at.width, seen_at.width),),
        themes=(seen_at.theme,),
        labels=(label, session.persona.name) if session.persona else (label,),
        fingerprint=fingerprints.of_steps(flow)
        if expectation
        else fingerprints.of_opinion(url, title, targets),
    )


def _original(session: ExplorerSession, report: _Report) -> int | None:
    return session.tracker.tickets.get(report.same_as).id if isinstance(report.same_as, int) else None


def _require_told_apart(session: ExplorerSession, report: _Report, finding: Finding) -> None:
    """Words cannot tell a duplicate, so where tickets sound alike the model must say."""
    tracker = session.tracker
    if report.same_as or tracker.tickets.with_fingerprint(finding.fingerprint):
        return
    if similar := tracker.search.sounding_like(finding, SIMILAR_SHOWN):
        if isinstance(report, Opinion):  # It is not stored, and the round may end before the next call.
            reason = f"It sounds like #{similar[0].id}, and the model did not say whether it is the same."
            session.stage.emit(FindingDropped(title=finding.title, reason=reason, is_unjudged=True))
        listed = "\n".join(f"{each.id} ({each.state}): {each.title}" for each in similar)
        raise UsageError(
            f"Not filed yet. These tickets sound similar:\n{as_data(listed)}\n"
            'Call again with same_as: the number of one that has the same cause, or "new".'
        )


REPORTING = (
    SessionTool(
        "ticket_file", "Report a bug that the page shows now. Your steps are replayed.", Bug, _file_bug
    ),
    SessionTool("ticket_opinion", "Remark on this screen's clarity or looks.", Opinion, _file_opinion),
    SessionTool("ticket_amend", "Reword or withdraw a ticket that you filed.", Amendment, _amend),
    SessionTool("requirement_propose", "Propose a requirement that is missing.", Proposal, _propose),
)
