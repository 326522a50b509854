"""One run of a rule, from where the app stands, with one set of values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from qaloop.core.errors import CannotRun
from qaloop.core.expressions.tokens import variables_in
from qaloop.core.nodes import Element
from qaloop.core.steps import Action, AnyStep, Assume, ExpectHolds, Template
from qaloop.core.targets import Target
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions, StepRunner
from qaloop.engine.trace import Unjudgeable, Verdict, could_not_run
from qaloop.engine.variables import Held, Values
from qaloop.rules.rule import Rule


@dataclass(frozen=True)
class Case:
    rule: Rule
    values: Values
    verdict: Verdict
    """Its step is counted within the rule. A failure is only a suspicion until it is proved."""
    actions: tuple[Action, ...] = ()
    """What it did to the app, with all values filled in."""
    broke_off: Action | None = None
    """A further action that was begun and did not go through. The app may be anywhere after it."""
    held: tuple[Held, ...] = ()
    """Each `holds` that it expected and found true."""
    url: str = ""
    """Where the app stood afterwards."""

    @property
    def result(self) -> Literal["held", "broken", "discarded", "could-not-run"]:
        if self.verdict.result == "could-not-run":
            return "discarded" if self.verdict.reason == "assumption-false" else "could-not-run"
        return "held" if self.verdict.result == "passed" else "broken"

    @property
    def has_spared_its_values(self) -> bool:
        """It was discarded before any step had used them, so the next case should have them."""
        reached = self.rule.flow.steps[: self.verdict.step]
        return self.result == "discarded" and not any(_may_use(step, self.values) for step in reached)


def _may_use(step: AnyStep, values: Values) -> bool:
    asked = step.assume if isinstance(step, Assume) else step
    if isinstance(asked, ExpectHolds):
        return any(name in values for name in variables_in(asked.that))
    return isinstance(asked, Template)


async def run_case(
    stage: Stage,
    rule: Rule,
    values: Values,
    is_hasty: bool = False,
    matches: dict[Target, list[Element]] | None = None,
) -> Case:
    """Trouble is a result, and is never raised. In haste, no expectation waits once the app has settled.

    Invariants that are tried in haste on one screen may share `matches`, and so their look-ups.
    """
    if key := stage.missing_key(rule.flow):
        return Case(
            rule, values, could_not_run(Unjudgeable("missing-key", f"It needs {key}, which is not set."))
        )
    runner, url = (
        StepRunner(
            stage,
            RunOptions(is_hasty=is_hasty, locale=rule.locale, matches=matches if is_hasty else None),
            values,
        ),
        "",
    )
    verdict = await runner.run(rule.flow.steps)
    try:
        url = await stage.driver.location()
    except CannotRun as error:
        verdict = could_not_run(error)
    return Case(rule, values, verdict, tuple(runner.performed), runner.under_way, tuple(runner.held), url)


class Cases:
    """One rule's, in turn. The edges are drawn only once, so none is lost on a state that does not fit."""

    def __init__(self, rule: Rule, values: Iterator[Values]) -> None:
        self._rule, self._values = rule, values
        self._spared: Values | None = None

    async def run_next(
        self, stage: Stage, is_hasty: bool = False, matches: dict[Target, list[Element]] | None = None
    ) -> Case:
        case = await run_case(stage, self._rule, self._spared or next(self._values), is_hasty, matches)
        self._spared = case.values if case.has_spared_its_values else None
        return case
