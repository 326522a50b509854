"""From a case that broke to an ordinary flow and a finding, with few steps and simple values."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from qaloop.core.expressions.evaluation import ExpressionError
from qaloop.core.expressions.placeholders import given_values
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.steps.writing import fields_of
from qaloop.engine.given import given_of
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace
from qaloop.proof.budget import TimeBudget
from qaloop.proof.flow_findings import finding_of_flow
from qaloop.proof.replay import replay
from qaloop.proof.shrinker import Shrinker
from qaloop.rules.cases import Case
from qaloop.rules.values import simpler


def flow_of(route: Flow, case: Case) -> Flow:
    """`route` led from a clean start to where the case began. The flow ends with the step that failed."""
    rule = case.rule.flow
    route = route.model_copy(update={"locale": case.rule.locale or route.locale})
    own = [
        given_values(fields_of(step, 2), case.values, route.locale)
        for step in rule.steps[: case.verdict.step]
    ]
    head = {"version": 2, "name": rule.name, "because": rule.because, "needs": (*route.needs, *rule.needs)}
    return Flow.model_validate({**head, "steps": [*route.steps, *own]}).at(route.condition)


def finding_of(route: Flow, case: Case) -> Finding:
    """For `Filer.file`. All of a rule's findings have one fingerprint."""
    if case.result != "broken":
        raise ValueError(f"The case is not broken, but {case.result}.")
    flow = flow_of(route, case)
    return finding_of_flow(
        flow,
        title=f"Broken rule: {case.rule.name}",
        expected=flow.because or case.rule.name,
        actual=f"{flow.steps[-1]}: {case.verdict.observed}.",
        url=case.url,
        rule_steps=len(flow.steps) - len(route.steps),
        rule=case.rule.flow,
        labels=("bug", "rule"),
        fingerprint=case.rule.fingerprint,
    )


async def shrink(stage: Stage, route: Flow, case: Case, budget: TimeBudget) -> Finding:
    """The route first, since that makes each later replay short. It leaves the app anywhere.

    The answer has failed once more with full patience, or else it is the finding as it was seen.
    """
    whole = finding_of(route, case)
    flow = (await Shrinker(stage, [whole], budget).minimise(whole)).finding.flow
    route = route.model_copy(update={"steps": flow.steps[: -whole.rule_steps]})
    case = await shrink_values(stage, route, case, budget)
    if flow_of(route, case) == whole.flow or not (trace := await _replay(stage, route, case, False)).failed:
        return whole
    verdict = replace(case.verdict, observed=trace.verdict.observed)
    return finding_of(route, replace(case, verdict=verdict, url=trace.url))


async def shrink_values(stage: Stage, route: Flow, case: Case, budget: TimeBudget) -> Case:
    """With the simplest values at which the same step still fails, as far as the budget goes."""
    for name, given in given_of(case.rule.flow).items():
        passed: list[Any] = []
        while budget.is_left():
            if not (untried := [each for each in simpler(given, case.values[name]) if each not in passed]):
                break
            trial = replace(case, values={**case.values, name: untried[0]})
            if await _still_fails(stage, route, trial):
                case = trial
            else:
                passed.append(untried[0])
    return case


async def _still_fails(stage: Stage, route: Flow, case: Case) -> bool:
    try:
        return (await _replay(stage, route, case, is_hasty=True)).failed
    except (ValidationError, ExpressionError):  # The value does not suit the field that it goes into.
        return False


async def _replay(stage: Stage, route: Flow, case: Case, is_hasty: bool) -> Trace:
    doing = f"shrinking: {case.rule.name}"
    [trace] = await replay(stage, [flow_of(route, case)], doing, RunOptions(is_hasty=is_hasty))
    return trace
