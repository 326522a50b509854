"""The project's own checks on both commits: its flows, and the rules that a sequence has broken."""

import asyncio
from collections import Counter
from contextlib import suppress
from pathlib import Path

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.sequences import Steps
from qaloop.core.steps import Action, Expectation
from qaloop.core.text import one_line
from qaloop.diff.entries import Entries, Entry
from qaloop.diff.faults import Faults, run_following
from qaloop.diff.sides import Side, Sides
from qaloop.diff.suspects import obstacle_cause
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace
from qaloop.rules import counterexamples
from qaloop.rules.cases import Case
from qaloop.rules.rule import backing_of
from qaloop.survey.project_flows import finding_of_trace

MOST_SHARED = 2
"""A rule that has broken this often on both commits is left alone."""
TEST = RunOptions("test")


class Checks:
    def __init__(self, sides: Sides, faults: Faults, entries: Entries) -> None:
        self.notes: list[str] = []
        self._sides, self._faults, self._entries = sides, faults, entries
        self._shared: Counter[str] = Counter()

    async def run_flow(self, path: Path, flow: Flow) -> None:
        sides = self._sides
        old, new = await asyncio.gather(
            *(run_following(side, flow, TEST) for side in (sides.base, sides.head))
        )
        for side, own, other in ((sides.head, new, old), (sides.base, old, new)):
            stopped = own.verdict.step or 0
            got_further = other.passed or (other.verdict.step or 0) > stopped
            if own.failed and got_further and isinstance(flow.steps[stopped - 1], Expectation):
                await self._faults.judge(side, finding_of_trace(path, own))
        if new.verdict.is_drift:
            self._entries.doubts[f"The flow {path}"] = new.verdict.observed
        elif new.verdict.result == "could-not-run" and not (
            old.passed and await self._is_blocked(path, old, new)
        ):
            where = "the head" if old.verdict.result != "could-not-run" else "either commit"
            self.notes.append(f"{path} cannot be followed on {where}: {one_line(new.explanation, 300)}")

    async def judge_broken_rules(self) -> None:
        for side in (self._sides.head, self._sides.base):
            for steps, case in side.fuzzer.rules.take_news():
                name = case.rule.name
                is_settled = self._shared[name] >= MOST_SHARED or await self._judge_rule(side, steps, case)
                self._shared[name] += MOST_SHARED if is_settled else 1
                if self._shared[name] >= MOST_SHARED:
                    for each in (self._sides.head, self._sides.base):
                        each.fuzzer.rules.set_aside(name)

    async def _judge_rule(self, side: Side, steps: Steps, case: Case) -> bool:
        route = Flow(steps=tuple(each.action for each in steps))
        whole = counterexamples.finding_of(route, case)
        if (await run_following(self._sides.other(side), whole.flow)).failed:
            return False
        short = await counterexamples.shrink(side.stage, route, case, self._sides.time_to_shrink())
        backing = backing_of(case.rule, side.stage.sandbox.context.workspace)
        # Fewer steps may have strayed to a way in which both commits fail.
        for finding in dict.fromkeys([short, whole]):
            if await self._faults.judge(side, finding.model_copy(update={"backing": backing})):
                return True
        return False

    async def _is_blocked(self, path: Path, old: Trace, new: Trace) -> bool:
        """Adds a bug if the flow sticks each time at a control that is there, as a disabled one is."""
        base, head = self._sides.base, self._sides.head
        number = new.verdict.step or 0
        step = new.flow.steps[number - 1]
        target = getattr(step, "target", None)
        if not (new.verdict.reason == "step-impossible" and isinstance(step, Action) and target):
            return False
        if self._entries.explain(obstacle_cause(step)):
            return True
        if [each.visible for each in await head.stage.driver.find(target)] != [True]:
            return False
        short = [each.flow.model_copy(update={"steps": each.flow.steps[:number]}) for each in (old, new)]
        for _ in range(2):
            was, now = await asyncio.gather(
                run_following(base, short[0], TEST), run_following(head, short[1], TEST)
            )
            if not was.passed or (now.verdict.reason, now.verdict.step) != ("step-impossible", number):
                return False
        title = one_line(f"A flow can no longer be finished: {old.flow.name}")
        entry = Entry("bug", title, new.url, f"{path} passes.", one_line(new.explanation, 300), short[1])
        differences = await self._faults.differences_after(Flow(steps=short[0].steps[:-1]))
        entry.absorb([each for each in differences if each.line.text == (target.name or target.text)])
        with suppress(ActionError):
            entry.pictures = (
                await base.stage.driver.screenshot([target]),
                await head.stage.driver.screenshot([target]),
            )
        entry.causes.add(obstacle_cause(step))
        self._entries.add(entry)
        return True
