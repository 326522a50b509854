"""A few cases of one rule along one route: to tell whether a new rule is worth keeping, or a fix is whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.events import Progress
from qaloop.core.expressions.wording import shown
from qaloop.core.flow import Flow
from qaloop.core.steps import Action
from qaloop.core.text import counted, one_line
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import StepRunner
from qaloop.engine.variables import Values
from qaloop.proof.budget import TimeBudget
from qaloop.rules.cases import Case, Cases
from qaloop.rules.rule import Rule
from qaloop.rules.tampering import can_fail

LENGTH = timedelta(seconds=20)
"""A model waits for it. The first two states are tried however long they take."""
CASES_IN_A_ROW = 3
NEARLY_ALL = 0.8
LAST_STATES = 4
ROUTE_SHOWN = 12

Objection = Literal["never-applies", "cannot-run", "cannot-fail", "nearly-always-breaks"]


@dataclass
class RuleTrial:
    cases: list[tuple[Flow, Case]] = field(default_factory=list)
    """Each with the route from a clean start to where it began."""

    @property
    def counts(self) -> Counter[str]:
        return Counter(case.result for _, case in self.cases)

    @property
    def account(self) -> str:
        counts = ", ".join(f"{number} {result}" for result, number in self.counts.items())
        return f"{counted(len(self.cases), 'case')}: {counts}."

    def first(self, result: str) -> tuple[Flow, Case] | None:
        return next(((route, case) for route, case in self.cases if case.result == result), None)

    @property
    def objection(self) -> Objection | None:
        held, broken = self.counts["held"], self.counts["broken"]
        if not (held or broken):
            return "cannot-run" if self.counts["could-not-run"] else "never-applies"
        if broken:
            return "nearly-always-breaks" if broken >= NEARLY_ALL * (held + broken) else None
        return (
            None if any(can_fail(case) for _, case in self.cases if case.result == "held") else "cannot-fail"
        )


async def try_rule(
    stage: Stage, rule: Rule, route: Flow, values: Iterator[Values], is_thorough: bool = False
) -> RuleTrial:
    """The app stands at the route's end, and is left anywhere.

    The rule is tried there, and in the states on the way there, where it was not written to fit. A thorough
    trial has no time limit, and so is the same on a busy machine.
    """
    trial, cases, budget = RuleTrial(), Cases(rule, values), TimeBudget(LENGTH)
    actions = [step for step in route.steps if isinstance(step, Action)]

    async def try_after(done: Sequence[Action]) -> None:
        """Each case that holds sets the scene for the next."""
        for _ in range(CASES_IN_A_ROW if rule.flow.given or not rule.is_invariant else 1):
            stage.emit(Progress(doing=f"trying a rule: {rule.name}"))
            case = await cases.run_next(stage)
            if case.verdict.is_drift:
                raise case.verdict.error(case.verdict.observed)
            trial.cases.append((route.model_copy(update={"steps": tuple(done)}), case))
            if case.result != "held":
                return
            done = (*done, *case.actions)

    await try_after(actions)
    made: int | None = None
    for turn, length in enumerate(_lengths(len(actions), rule.is_invariant, is_thorough)):
        if turn and not (is_thorough or budget.is_left()):
            break
        if made is None or not rule.is_invariant:
            await stage.clean_start(route.condition)
            made = 0
        with suppress(ActionError, WriteBlocked):  # A state that cannot be reached again is left out.
            start, made = made, None
            for action in actions[start:length]:
                await StepRunner(stage).perform(action)
            made = length
            await try_after(actions[:length])
    return trial


def example(route: Flow, case: Case) -> str:
    """One case in words, for a model."""
    before = ["…"] * (len(route.steps) > ROUTE_SHOWN) + [str(step) for step in route.steps[-ROUTE_SHOWN:]]
    values = "".join(f"\nWith {name} = {shown(value)}" for name, value in case.values.items())
    verdict = one_line(case.verdict.explained(case.rule.flow.steps), 1_500)
    return f"{case.result.capitalize()}, after: {'; '.join(before)}{values}\n{verdict}"


def _lengths(whole: int, is_invariant: bool, is_thorough: bool) -> list[int]:
    """Of the route's beginnings to try. A rule that acts needs a clean start for each."""
    if is_invariant:
        return list(range(1, whole))
    last = range(whole - 1, whole - (LAST_STATES if is_thorough else 1) - 1, -1)
    earlier = dict.fromkeys(each for each in (1, (whole + 1) // 2, *last) if 0 < each < whole)
    return [whole, *earlier, *[whole] * 2 * is_thorough]
