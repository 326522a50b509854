"""Has the engine judge an inferred rule and its controls, and makes a finding of one that is broken."""

import asyncio

from qaloop.core.events import FindingDropped
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.steps import Read
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import StepRecord, Trace
from qaloop.proof.flow_findings import finding_of_flow
from qaloop.rules.data.protocol import Experiment, InferredRule
from qaloop.walkers.protocol import Fault
from qaloop.walkers.silence import unsilenced

LATE_SECONDS = 3
"""An app may take this long to show what was saved."""


def fingerprint_of(check: str, rule: InferredRule) -> Fingerprint:
    return Fingerprint(kind=check, template=rule.cause, observed=rule.fault)


async def judge(stage: Stage, check: str, rule: InferredRule) -> Finding | None:
    """None unless its last step fails, and each control passes. It leaves the app anywhere."""
    trace = await _run(stage, rule.experiment, rule.title)
    _tell_if_unjudged(stage, rule, trace, "Its flow")
    if (
        not trace.failed
        or trace.verdict.step != len(trace.flow.steps)
        or await _is_silenced(stage, check, rule, trace)
    ):
        return None
    for control in rule.controls:
        if not (tried := await _run(stage, control, f"Control: {rule.title}")).passed:
            _tell_if_unjudged(stage, rule, tried, "Its control")
            return None
    return finding_of_flow(
        trace.flow,
        title=rule.title,
        expected=rule.expected,
        actual=rule.actual,
        url=trace.url,
        severity=rule.severity,
        category=rule.category,
        widths=(),
        themes=(),
        depends_on=(),
        labels=("bug", "data", check),
        backing=rule.because if rule.is_certain else "",
        doubt="" if rule.is_certain else rule.because,
        rule_steps=len(trace.flow.steps),
        fingerprint=fingerprint_of(check, rule),
    )


def _tell_if_unjudged(stage: Stage, rule: InferredRule, trace: Trace, subject: str) -> None:
    """A false assumption is a judgement: the app did not do what the check took it to have done."""
    if trace.verdict.reason not in (None, "assumption-false"):
        reason = f"{subject} could not run: {trace.verdict.explained(trace.flow.steps)}"
        stage.emit(FindingDropped(title=rule.title, reason=reason, is_unjudged=True))


async def _run(stage: Stage, experiment: Experiment, name: str) -> Trace:
    flow = experiment.flow(name)
    # Reads that nothing uses are left out of the flow, so they cannot be counted on.
    doing = sum(not isinstance(step, Read) for step in experiment.doing)
    last_done = [at for at, step in enumerate(flow.steps, 1) if not isinstance(step, Read)][doing - 1]

    async def wait_for_a_late_app(step: StepRecord) -> None:
        if step.number == last_done:
            await asyncio.sleep(LATE_SECONDS)

    return await run_flow(stage, flow, RunOptions(is_hasty=True, on_step=wait_for_a_late_app))


async def _is_silenced(stage: Stage, check: str, rule: InferredRule, trace: Trace) -> bool:
    target = getattr(trace.steps[-1].step, "target", None)
    matches = await stage.driver.find(target) if target else []
    culprits = tuple([await stage.driver.identify(each.id) for each in matches[:1]])
    fault = Fault(rule.fault, rule.cause, rule.title, rule.expected, rule.actual, rule.severity, culprits)
    return not await unsilenced(stage.screen(), check, fault, trace.url)
