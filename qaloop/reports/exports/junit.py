"""A night as JUnit: a new bug fails, a known one is skipped, and a night that tested nothing is an error."""

from collections.abc import Sequence

from qaloop.core.tickets import Ticket
from qaloop.reports.junit_cases import Case, Problem, junit_document
from qaloop.reports.summary import Summary


def night_junit(summary: Summary, new: Sequence[Ticket]) -> str:
    night, failing = summary.night, {ticket.id for ticket in new}
    problem: Problem | None = None if summary.was_reached else "error"
    seconds = summary.timeline.total("worked").total_seconds()
    reason = night.reason if night else ""
    return junit_document(
        [
            Case("The night reached the app", "night", problem, summary.sentence, reason, seconds),
            *(
                Case(
                    each.title, "unjudged", "error" if summary.could_not_judge else "skipped", each.reason, ""
                )
                for each in summary.unjudged
            ),
            *(
                _case(each, "failure" if each.id in failing else "skipped")
                for each in summary.backlog.unmerged
            ),
            *(_case(each, None) for each in summary.backlog.closed),
        ]
    )


def _case(ticket: Ticket, problem: Problem | None) -> Case:
    finding = ticket.finding
    steps = (f"{number}. {step}" for number, step in enumerate(finding.flow.steps, 1))
    detail = "\n".join([f"Expected: {finding.expected}", f"When: {finding.when}", *steps])
    message = finding.actual if problem == "failure" else f"Known. {finding.actual}"
    return Case(f"#{ticket.id} {ticket.title}", finding.walker or "explore", problem, message, detail)
