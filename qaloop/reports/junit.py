"""A night, the flows that `qaloop replay` ran, or a comparison of two commits, as JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from qaloop.core.config import AppConfig
from qaloop.core.diffs import Comparison
from qaloop.core.text import printable
from qaloop.core.tickets import Ticket
from qaloop.engine.batch import Replayed
from qaloop.reports.steps import instructions
from qaloop.reports.summary import Summary

Problem = Literal["failure", "error", "skipped"]
TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}

COMPARED = "The commits were compared"
OF_ENTRIES: dict[str, Problem] = {"bug": "failure", "change": "skipped"}
PROBLEMS: dict[str, Problem] = {"failed": "failure", "could-not-run": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class JunitCase:
    name: str
    source: str
    problem: Problem | None = None
    message: str = ""
    detail: str = ""
    seconds: float = 0


def _document(cases: Sequence[JunitCase]) -> str:
    problems = Counter[str | None](case.problem for case in cases)
    totals = {
        "name": "qaloop",
        "tests": str(len(cases)),
        **{total: str(problems[problem]) for total, problem in TOTALS.items()},
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    # Jenkins's schema allows `skipped` only on a single suite.
    root = ElementTree.Element("testsuites", {name: totals[name] for name in totals if name != "skipped"})
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for case in cases:
        names = {
            "name": _valid_xml(case.name),
            "classname": _valid_xml(case.source),
            "time": f"{case.seconds:.3f}",
        }
        element = ElementTree.SubElement(suite, "testcase", names)
        if case.problem:
            ElementTree.SubElement(element, case.problem, message=_valid_xml(case.message)).text = _valid_xml(
                case.detail
            )
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _valid_xml(text: str) -> str:
    """XML has no way to write some characters."""
    return re.sub("[\ufffe\uffff]", "", printable(text))


def night_junit(summary: Summary, new: Sequence[Ticket]) -> str:
    """A new bug fails, a known one is skipped, and a night that tested nothing is an error."""
    night, failing = summary.night, {ticket.id for ticket in new}
    problem: Problem | None = None if summary.was_reached else "error"
    seconds = summary.timeline.total("worked").total_seconds()
    reason = night.reason if night else ""
    return _document(
        [
            JunitCase("The night reached the app", "night", problem, summary.sentence, reason, seconds),
            *(
                JunitCase(
                    each.title, "unjudged", "error" if summary.could_not_judge else "skipped", each.reason, ""
                )
                for each in summary.unjudged
            ),
            *(
                _ticket_case(each, summary.app, "failure" if each.id in failing else "skipped")
                for each in summary.backlog.unmerged
            ),
            *(_ticket_case(each, summary.app, None) for each in summary.backlog.closed),
        ]
    )


def _ticket_case(ticket: Ticket, app: AppConfig, problem: Problem | None) -> JunitCase:
    finding, told = ticket.finding, instructions(ticket.finding, app)
    steps = (f"{number}. {step}" for number, step in enumerate(told.steps, 1))
    detail = "\n".join([f"Expected: {finding.expected}", f"When: {finding.when}", f"{told.start}:", *steps])
    message = finding.actual if problem == "failure" else f"Known. {finding.actual}"
    return JunitCase(f"#{ticket.id} {ticket.title}", finding.walker or "explore", problem, message, detail)


def replays_junit(replays: Sequence[Replayed]) -> str:
    return _document([_replay_case(each) for each in replays])


def _replay_case(replayed: Replayed) -> JunitCase:
    trace = replayed.trace
    flow, verdict = trace.flow, trace.verdict
    steps = (f"{number}. {step}" for number, step in enumerate(flow.steps[: verdict.step or 0], 1))
    detail = "\n".join([*steps, verdict.observed])
    problem = PROBLEMS.get(verdict.label)
    return JunitCase(flow.name, replayed.source, problem, trace.explanation, detail, trace.seconds)


def diff_junit(comparison: Comparison) -> str:
    """A new bug fails, a change is skipped, a fixed bug passes, and what could not be judged is an error."""
    problem: Problem | None = None if comparison.moves else "error"
    cases = [JunitCase(COMPARED, "diff", problem, comparison.sentence, "", comparison.seconds)]
    cases += [JunitCase(title, "unjudged", "error", why) for title, why in comparison.doubts.items()]
    for entry in comparison.entries:
        steps = (f"{number}. {step}" for number, step in enumerate(entry.steps, 1))
        detail = "\n".join([f"Before: {entry.before}", f"After: {entry.after}", *steps])
        cases.append(JunitCase(entry.title, entry.kind, OF_ENTRIES.get(entry.kind), entry.after, detail))
    return _document(cases)


def failed_diff_junit(why: str) -> str:
    return _document([JunitCase(COMPARED, "diff", "error", why.partition("\n")[0], why)])
