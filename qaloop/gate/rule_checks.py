"""The checks that try rules on a fix: the ticket's own on fresh values, and any that the fix adds."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from random import Random
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import RULES_FOLDER
from qaloop.core.receipt import Check
from qaloop.core.steps import Action, Goto
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.variables import Values
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.diff import Change
from qaloop.rules.counterexamples import flow_of
from qaloop.rules.rule import Rule, load_rules, rule_by_a_model
from qaloop.rules.trial import RuleTrial, example, try_rule
from qaloop.rules.values import draw_values

DRAWN_FROM = 60
"""The edges come first in a rule's values, so this many hold them and random ones too."""


async def check_tickets_rule(runner: CommitRunner, finding: Finding, commit: str) -> Check:
    """So that code which is right only for the flow's data is refused."""
    assert finding.rule
    rule, route = Rule(finding.rule), _first_steps(finding.flow, finding.rule_steps)
    trial = await _trial(runner, rule, route, commit, _fresh_values(rule, commit))
    if why := await _why_broken(runner, trial):
        return refused("rule", f"The ticket's flow passes, but its rule still breaks. {why}")
    if trial.counts["could-not-run"] > trial.counts["held"] and (stuck := trial.first("could-not-run")):
        return refused("rule", f"The ticket's rule cannot be run with other values. {example(*stuck)}")
    return passed(
        "rule", f"{trial.account}{'' if trial.counts['held'] else ' So only the flow speaks for it.'}"
    )


async def check_new_rules(
    runner: CommitRunner, changes: list[Change], finding: Finding, commit: str
) -> Check:
    route, base = _first_steps(finding.flow, bool(finding.expectation)), runner.baseline.base
    try:
        rules = _loaded(runner, changes)
    except UsageError as error:
        return refused("new-rule", str(error))
    for rule in rules:
        after = await _trial(runner, rule, route, commit, _fresh_values(rule, commit))
        if why := await _why_broken(runner, after):
            return refused("new-rule", f'With the fix, "{rule.name}" breaks. {why}')
        if not after.counts["held"]:
            return refused("new-rule", f'With the fix, "{rule.name}" never applies. {after.account}')
    for rule in rules:
        if not await _why_broken(
            runner, before := await _trial(runner, rule, route, base, draw_values(rule, 0))
        ):
            told = f'"{rule.name}" does not break along the ticket\'s steps without the fix. {before.account}'
            return refused("new-rule", told)
    return passed("new-rule", listed(f'"{rule.name}"' for rule in rules) + ".")


def _loaded(runner: CommitRunner, changes: list[Change]) -> list[Rule]:
    """Two rules of one name would keep every rule from being tried, once the fix is merged."""
    baseline, rules = runner.baseline, []
    names = {rule.name for rule in load_rules(baseline.project)}
    for path in baseline.files:  # An earlier fix of this night may have added one.
        if path.startswith(f"{RULES_FOLDER}/") and path.endswith(".json"):
            with suppress(ValueError, AttributeError):
                names.add(json.loads(baseline.read(path)).get("name") or PurePosixPath(path).stem)
    for change in changes:
        with TemporaryDirectory() as folder:
            (file := Path(folder, change.name)).write_bytes(change.new.encode(errors="surrogateescape"))
            try:
                rules.append(rule := rule_by_a_model(load_flow(file), baseline.project))
            except UsageError as error:
                raise UsageError(f"{change.local}: {str(error).removeprefix(f'{file}: ')}") from error
        if rule.name in names:
            raise UsageError(f'{change.local}: another rule is called "{rule.name}" already.')
        names.add(rule.name)
    return rules


def _first_steps(flow: Flow, but: int) -> Flow:
    return flow.model_copy(update={"steps": flow.steps[: len(flow.steps) - but]})


def _fresh_values(rule: Rule, commit: str) -> Iterator[Values]:
    """They depend on the fix itself, so no fix can be written to suit them."""
    random = Random(commit)
    values = draw_values(rule, random.getrandbits(32))
    return chain(random.sample(list(islice(values, DRAWN_FROM)), DRAWN_FROM), values)


async def _trial(
    runner: CommitRunner, rule: Rule, route: Flow, commit: str, values: Iterator[Values]
) -> RuleTrial:
    stage = runner.stage
    await runner.load(commit)
    if not (route.steps and isinstance(route.steps[0], Goto)):
        route = route.model_copy(update={"steps": (stage.home, *route.steps)})
    trace = await run_flow(stage, route, RunOptions("route"))
    if trace.verdict.is_drift:
        raise trace.verdict.error(trace.verdict.observed)
    # As they were made, with any values filled in.
    made = [each.step for each in trace.steps if isinstance(each.step, Action) and not each.verdict.step]
    return await try_rule(
        stage, rule, route.model_copy(update={"steps": tuple(made)}), values, is_thorough=True
    )


async def _why_broken(runner: CommitRunner, trial: RuleTrial) -> str | None:
    """A case counts as broken once it has failed again from a clean start."""
    for route, case in trial.cases:
        if case.result == "broken":
            verdict = (await run_flow(runner.stage, flow_of(route, case), RunOptions("ticket"))).verdict
            if verdict.is_drift:
                raise verdict.error(verdict.observed)
            if verdict.result == "failed":
                return example(route, case)
    return None
