"""Replays as JUnit XML: a failed expectation is a failure, and a flow that could not run is an error."""

from collections.abc import Sequence

from qaloop.engine.batch import Replayed
from qaloop.reports.junit_cases import Case, Problem, junit_document

PROBLEMS: dict[str, Problem] = {"failed": "failure", "could-not-run": "error", "skipped": "skipped"}


def junit_xml(replays: Sequence[Replayed]) -> str:
    return junit_document([_case(each) for each in replays])


def _case(replayed: Replayed) -> Case:
    trace = replayed.trace
    flow, verdict = trace.flow, trace.verdict
    steps = (f"{number}. {step}" for number, step in enumerate(flow.steps[: verdict.step or 0], 1))
    detail = "\n".join([*steps, verdict.observed])
    problem = PROBLEMS.get(verdict.label)
    return Case(flow.name, replayed.source, problem, trace.explanation, detail, trace.seconds)
